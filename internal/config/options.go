// Package config turns flags, variables and the settings file into checked settings. Flags win
// over variables, and variables over the file.
package config

// Options is what one source asks for; nil is "not said". Its tags declare each setting once, as a
// flag and as a key of the file.
type Options struct {
	URL            []string `toml:"url"              group:"Link" sep:"none" placeholder:"[NAME=]URL" help:"Link to one vehicle; repeat for more. udpin://, udpout://, tcpin://, tcpout://, serial:///dev/ttyACM0:57600 or tlog://FILE. Default: ${url}."`
	Sim            *string  `toml:"sim"              group:"Link" type:"firmware" help:"Fly the built-in simulator instead: --sim or --sim=px4."`
	TargetSystem   *int     `toml:"target_system"    group:"Link" placeholder:"N" help:"MAVLink system id of the vehicle. Default: the only autopilot heard."`
	SystemID       *int     `toml:"system_id"        group:"Link" placeholder:"N" help:"mavgate's own MAVLink system id. Default: 255."`
	SigningKeyFile *string  `toml:"signing_key_file" group:"Link" placeholder:"FILE" help:"Sign the link with the 64 hex digits or the passphrase in FILE."`
	Forward        *string  `toml:"forward" group:"Link" placeholder:"URL" help:"Link to a ground station, which gets telemetry and may read."`
	ForwardControl *bool    `toml:"forward_control" group:"Link" help:"Let that ground station command too, audited as the operator."`

	AllowControl   *bool    `toml:"allow_control"   group:"Limits" help:"Let callers command the vehicle. Default: read-only, except with --sim."`
	MaxAltitude    *float64 `toml:"max_altitude"    group:"Limits" placeholder:"M" help:"Ceiling, in metres above the launch point. Default: ${max_altitude}."`
	MinAltitude    *float64 `toml:"min_altitude"    group:"Limits" placeholder:"M" help:"Lowest target, in metres above the launch point. Default: ${min_altitude}."`
	GeofenceRadius *float64 `toml:"geofence_radius" group:"Limits" placeholder:"M" help:"Farthest target, in metres from the first launch point. Default: ${geofence_radius}."`
	Geofence       *string  `toml:"geofence" group:"Limits" placeholder:"FILE" help:"Keep-in and keep-out zones, from GeoJSON, KML, a QGroundControl plan or a Mission Planner file."`
	LocalFence     *string  `toml:"local_fence" group:"Limits" placeholder:"FILE" help:"Zones in metres from the origin of a vehicle with no GPS, in place of --geofence."`
	FenceMargin    *float64 `toml:"fence_margin" group:"Limits" placeholder:"M" help:"How far paths stay from the fence. Default: ${fence_margin}."`
	ClampAltitude  *bool    `toml:"clamp_altitude" group:"Limits" help:"Bring a height outside the band to its edge and say so, in place of refusing it."`
	MaxSpeed       *float64 `toml:"max_speed"       group:"Limits" placeholder:"M/S" help:"Highest speed that a caller may ask for. Default: ${max_speed}."`
	MinBattery     *float64 `toml:"min_battery"     group:"Limits" placeholder:"PERCENT" help:"Lowest charge at launch. Default: ${min_battery}."`
	Waive          []string `toml:"waive"           group:"Limits" placeholder:"CHECK" help:"Skip checks of what the aircraft cannot report: ${waivers}."`
	Endurance      *string  `toml:"endurance" group:"Limits" placeholder:"TIME" help:"Flight time on a full battery, such as 25m, for a mission's energy reserve. Default: unknown, except with --sim."`

	Files     *string `toml:"files" group:"Files and places" placeholder:"DIR" help:"The only folder that tools read and write. Default: files, in the state folder."`
	Places    *string `toml:"places" group:"Files and places" placeholder:"FILE" help:"Named places, from GeoJSON, KML or CSV."`
	Geocoder  *string `toml:"geocoder" group:"Files and places" placeholder:"URL" help:"A Nominatim server, which is sent each search and the area round the vehicle. Default: none."`
	Elevation *string `toml:"elevation" group:"Files and places" placeholder:"URL" help:"The lookup URL of an Open Topo Data or Open-Elevation server. Default: none."`

	Approval         *string  `toml:"approval" group:"Oversight" placeholder:"confirm|operator" help:"Who allows a launch: the caller's confirm=true, or you, with mavgate approve. Default: confirm."`
	TrustElicitation *bool    `toml:"trust_elicitation" group:"Oversight" help:"Let an MCP host ask its user for approvals, and take its word for the answer."`
	ReturnBattery    *float64 `toml:"return_battery" group:"Oversight" placeholder:"PERCENT" help:"Charge at which the monitor flies home; 0 is off. Default: ${return_battery}."`
	LandBattery      *float64 `toml:"land_battery" group:"Oversight" placeholder:"PERCENT" help:"Charge at which it lands where it is; 0 is off. Default: ${land_battery}."`
	Silence          *string  `toml:"silence" group:"Oversight" placeholder:"TIME" help:"It flies a hovering vehicle home after this long with no call; 0 is off. Default: ${silence}."`

	HTTP        *string  `toml:"http" group:"Server" placeholder:"ADDR" help:"Address to listen on; port 0 takes a free one. Any but loopback needs tokens. Default: ${http}."`
	HTTPHost    []string `toml:"http_host" group:"Server" placeholder:"NAME" help:"A name under which clients reach this machine; repeatable. Needs tokens."`
	TLSCert     *string  `toml:"tls_cert" group:"Server" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain."`
	TLSKey      *string  `toml:"tls_key" group:"Server" placeholder:"FILE" help:"The certificate's PEM private key."`
	AllowPublic *bool    `toml:"allow_public" group:"Server" help:"Allow a wildcard or public --http address. It also needs TLS and tokens."`
	Toolsets    []string `toml:"toolsets" group:"Server" placeholder:"NAME" help:"Toolsets to list beside core, or all; minimal lists a few in the core's place, for a small model."`

	ModelOptions
	CameraOptions
	PerceptionOptions
	FleetOptions
	ClusterOptions
	ConsoleOptions
	LogOptions

	Simulator SimOptions `toml:"simulator" group:"Simulator" embed:""`
}

// SimOptions tunes the simulator, built in or alone.
type SimOptions struct {
	Speed     *float64 `toml:"speed"     placeholder:"N" help:"Run N times as fast as real time. Default: 1."`
	Home      *string  `toml:"home"      placeholder:"LAT,LON,ALT" help:"Launch point, in degrees and metres above sea level. Default: the firmware's usual one."`
	Seed      *uint64  `toml:"seed"      placeholder:"N" help:"Seed of sensor noise, gusts and link faults."`
	Wind      *string  `toml:"wind"      placeholder:"SPEED[,FROM[,GUST]]" help:"Wind in m/s, the compass direction it blows from, and gusts in m/s."`
	Battery   *string  `toml:"battery" placeholder:"TIME" help:"How long a full battery hovers. Default: 25m."`
	Indoor    *bool    `toml:"indoor" help:"No GPS: the vehicle holds its place by optical flow."`
	Loss      *float64 `toml:"loss"      placeholder:"0..1" help:"Share of frames lost, each way."`
	Duplicate *float64 `toml:"duplicate" placeholder:"0..1" help:"Share of frames that arrive twice."`
	Reorder   *float64 `toml:"reorder"   placeholder:"0..1" help:"Share of frames that arrive out of order."`
	Delay     *string  `toml:"delay"     placeholder:"TIME" help:"Delay of every frame, such as 150ms."`
	Jitter    *string  `toml:"jitter"    placeholder:"TIME" help:"Random extra delay, such as 50ms."`
	Param     []string `toml:"param"     name:"sim-param" aliases:"param" sep:"none" placeholder:"NAME=VALUE" help:"Start with this autopilot parameter; repeatable. Also spelt --param."`
}
