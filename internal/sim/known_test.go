package sim_test

// earlyLanding is a PX4 landing that ends as recorded, but sooner than the tolerance allows.
var earlyLanding = []string{
	"landed: only recorded: 1", "landed: only simulated: 1",
	"armed: only recorded: false", "armed: only simulated: false",
	"status: only recorded: 3", "status: only simulated: 3",
	"mode: only recorded: 0x3040000", "mode: only simulated: 0x3040000",
}

// knownDifferences is every way in which the simulator differs from a recording. The comparison fails on a
// difference that is not here, and on one that is here and has gone.
var knownDifferences = map[string][]known{
	"arducopter-a-boot": {{
		"AVAILABLE_MODES is not modelled, so asking for it fails",
		[]string{"ack: only recorded: command 512 result 0 to 255", "ack: only simulated: command 512 result 4 to 255"},
	}},
	"arducopter-a-loiter-norc": {{
		"with no receiver the firmware reads every stick at one end, so it spins, wanders and never counts as landed; " +
			"here only the throttle reads low",
		[]string{"path: from 73 s to 171 s", "landed: only simulated: 1", "status: only simulated: 3", "armed: only simulated: false"},
	}},
	"arducopter-b-mission": {{
		"the firmware resumes and rounds the corner 2 s sooner, so BRAKE stops it 17 m further along the next leg",
		[]string{"path: from 80 s to 88 s"},
	}},
	"px4-a-guided": {{
		"two interrupted legs in a row add up to a stop 5 m short of the recorded one",
		[]string{"path: from 128 s to 133 s"},
	}},
	"px4-b-mission": {{
		"our legs gain 4 s, and this return climbed at about 1.5 m/s, against 2.7 m/s in the other recordings",
		append([]string{"path: from 92 s to 138 s", "landed: only recorded: 4", "landed: only simulated: 4"}, earlyLanding...),
	}, {
		"the firmware reports the RTL item as current for 0.4 s before the mission ends; here it takes no time",
		[]string{"progress: only recorded: 5 of 6 state 3"},
	}},
	"px4-c-fence": {{
		"the firmware descended more slowly below 20 m, and took 8 s to notice the ground",
		append([]string{"path: from 114 s to 116 s"}, earlyLanding...),
	}},
	"px4-e-refusals": {{
		"told to land while it was leaving the ground, the firmware overshot, climbed to 5 m and flew back; " +
			"here it brakes and lands sooner, 5 m away, and takes off again from there",
		append([]string{"path: from 28 s to 75 s"}, earlyLanding...),
	}},
}
