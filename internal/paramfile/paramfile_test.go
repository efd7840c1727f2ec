package paramfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"mavgate/internal/sharedtest"
)

func values(f File) map[string]float64 {
	m := map[string]float64{}
	for _, e := range f.Entries {
		m[e.Name] = e.Value
	}
	return m
}

func TestRealFiles(t *testing.T) {
	var expected map[string]json.RawMessage
	data, err := os.ReadFile(sharedtest.Path(t, "samples/expected.json"))
	if err != nil || json.Unmarshal(data, &expected) != nil {
		t.Fatal(err)
	}
	read := 0
	for name, raw := range expected {
		if !strings.HasPrefix(name, "params/") {
			continue
		}
		var want struct {
			Count  int
			Values map[string]float64
		}
		data, err := os.ReadFile(sharedtest.Path(t, "samples/"+name))
		if err != nil || json.Unmarshal(raw, &want) != nil {
			t.Fatal(name, err)
		}
		f, err := Parse(data)
		if read++; err != nil || len(f.Entries) != want.Count {
			t.Errorf("%s: %d parameters, %v; want %d", name, len(f.Entries), err, want.Count)
		}
		for p, v := range want.Values {
			if got, ok := values(f)[p]; !ok || got != v {
				t.Errorf("%s: %s is %v; want %v", name, p, got, v)
			}
		}
	}
	if read == 0 {
		t.Error("there are no samples")
	}
}

func TestSpellingsOfOneFile(t *testing.T) {
	want := map[string]float64{"RTL_ALT": 1500, "ATC_P": -0.135}
	for _, text := range []string{
		"RTL_ALT,1500\r\nATC_P,-0.135", "\ufeffrtl_alt 1500 # cm\n\nATC_P\t-1.35E-1\n", "RTL_ALT=1500\nATC_P = -0,135\n",
		"Name;Value\nRTL_ALT;1500;;\nATC_P;-0,135\n;;\n", "My quad, May 2026\n\"RTL_ALT\",\"1500.0\"\nATC_P, -.135,\n", ",RTL_ALT,1500\n,ATC_P,-0.135\n",
		"RTL_ALT 0x5DC @READONLY\nATC_P -0.135\nRTL_ALT 1500\nODD_ONE nan\n",
		"# Vehicle 7\n7\t1\tRTL_ALT\t1500\t6\n7\t154\tRTL_ALT\t3\t6\n7\t1\tATC_P\t-0.135\t9\n",
	} {
		if f, err := Parse([]byte(text)); err != nil || !maps.Equal(values(f), want) {
			t.Errorf("%q gives %v, %v", text, values(f), err)
		}
	}
}

func TestBadFilesNameTheLine(t *testing.T) {
	var many strings.Builder
	for i := range MaxEntries + 1 {
		fmt.Fprintf(&many, "P_%d,1\n", i)
	}
	for text, says := range map[string]string{
		"":                                      "no parameters",
		"QGC WPL 110\n0 1 0 16 0 0 0 0 1 2 3 1": "no parameters",
		"RTL_ALT,high\nA_B,1":                   `line 1: the value of RTL_ALT: "high"`,
		"FLTMODE1,\nA_B,1":                      "line 1",
		"höhe,15\nA_B,1":                        "line 1",
		"A_B,1\nRTL_ALT":                        "line 2",
		"A_B,1\nRTL_ALT,1,500":                  "line 2",
		"A_B;0.5\nRTL_ALT;1,500":                "line 2: RTL_ALT is 1,500",
		"A_B,1\nRTL_ALT,#N/A":                   "line 2",
		"A_B,1\nA_B,2":                          "2 here and 1 on line 1",
		"A_NAME_OF_17_SIGN,1":                   "1 to 16",
		"A_B,1e39":                              "no parameter can hold",
		"1\t1\tA_B\t1.5\t6":                     "whole number",
		"1\t1\tA_B\t1\t11":                      "MAV_PARAM_TYPE",
		"1\t1\tA_B\t1":                          "line 1",
		"1\t1\tA_B\t1\t6\n2\t1\tA_C\t1\t6":      "vehicle 1 and of vehicle 2",
		"A_B,1\n\x00\x01":                       "not text",
		strings.Repeat("A_B,x\n", 100):          "rest of the file",
		many.String():                           "more than 10000",
		strings.Repeat("#", MaxBytes+1):         "limit",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%.60q gives %v; want %q", text, err, says)
		}
	}
}

func TestRoundedDigitsStillMatch(t *testing.T) {
	for _, c := range []struct {
		printed string
		held    float64
		want    bool
	}{
		{"0.000100", 0.000100269, true}, {"0.000101", 0.000100269, false}, {"0.1234568", 0.123456784, true}, {"0.1234567", 0.123456784, false},
		{"0.14000000059604645", 0.14, true}, {"0.1", 0.14, false}, {"0", 1e-7, false}, {"1", 1.00001, false},
	} {
		if f, err := Parse([]byte("A_B," + c.printed)); err != nil || f.Entries[0].Matches(c.held) != c.want {
			t.Errorf("%s against %g is not %t (%v)", c.printed, c.held, c.want, err)
		}
	}
}

func TestWhatIsWrittenReadsBackExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var entries []Entry
	for i := range 300 {
		entries = append(entries, Entry{Name: "I_" + strconv.Itoa(i), Type: "int32", Value: float64(int32(random.Uint32()))})
		if v := float64(math.Float32frombits(random.Uint32())); !math.IsNaN(v) && !math.IsInf(v, 0) {
			entries = append(entries, Entry{Name: "F_" + strconv.Itoa(i), Type: "float", Value: v})
		}
	}
	for _, name := range []string{"a.param", "a.PARM", "a.params"} {
		format, _ := FormatOf(name)
		if f, err := Parse(Render(format, 3, []string{"two\nlines"}, entries)); err != nil || len(f.Notes) > 0 || !maps.Equal(values(f), values(File{Entries: entries})) {
			t.Errorf("%s: %v, %v", format, err, f.Notes)
		}
	}
}
