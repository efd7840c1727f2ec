package audit

import (
	"errors"
	"fmt"
)

// maxFindings bounds each list of a Report.
const maxFindings = 100

// A Report is what [Verify] found.
type Report struct {
	// Intact says that there are no Problems.
	Intact  bool `json:"intact"`
	Files   int  `json:"files"`
	Records int  `json:"records"`
	// LastSeq and LastHash name the end of the chain. Keep a copy elsewhere to
	// find out later whether the end was cut off or the whole log rewritten.
	LastSeq  uint64 `json:"last_seq"`
	LastHash string `json:"last_hash"`
	// EndChecked says that there was a marker of the last record to hold the end against.
	EndChecked bool `json:"end_checked"`
	// Problems are signs of tampering or damage, the first hundred of them.
	Problems []Problem `json:"problems"`
	// Torn lines are writes that never finished. They break no chain.
	Torn []Place `json:"torn"`
}

// A Problem is a place where the log is not as it was written.
type Problem struct {
	Place
	Text string `json:"text"`
}

// String returns the place, then the text.
func (p Problem) String() string { return p.Place.String() + ": " + p.Text }

// Verify checks every line in dir and the chain between them. The error is
// for a log that is absent or cannot be read.
func Verify(dir string) (Report, error) {
	marked := readMarker(dir) // first, as the log may be growing
	numbers, err := listFiles(dir)
	if err != nil {
		return Report{}, explainRead(err)
	}
	if len(numbers) == 0 && marked == origin {
		return Report{}, fmt.Errorf("there is no audit log in %s; check the state folder", dir)
	}
	v := verifier{head: origin, marked: marked, Report: Report{Files: len(numbers), Problems: []Problem{}, Torn: []Place{}}}
	next := 1
	for _, number := range numbers {
		switch at := (Place{File: fileName(next)}); {
		case number == next+1:
			v.problem(at, "the file is missing")
		case number > next:
			v.problem(at, "the file is missing, as are those up to "+fileName(number-1))
		}
		next = number + 1
		if err := readFile(dir, number, v.visit); err != nil {
			return Report{}, explainRead(err)
		}
	}
	v.checkEnd()
	v.Intact, v.LastSeq, v.LastHash = len(v.Problems) == 0, v.head.seq, v.head.hash
	return v.Report, nil
}

type verifier struct {
	Report
	head, marked head
	// endsTorn says that the line visited last was torn.
	endsTorn bool
}

func (v *verifier) checkEnd() {
	v.EndChecked = v.marked != origin
	if missesEnd(v.marked, v.head, v.endsTorn) {
		v.problem(Place{File: markerName}, fmt.Sprintf("the end of the log is missing: it stops at record %d, and %d were written", v.head.seq, v.marked.seq))
	}
}

func (v *verifier) visit(at Place, e Entry, err error) bool {
	v.endsTorn = errors.Is(err, ErrTorn)
	switch {
	case v.endsTorn:
		if len(v.Torn) < maxFindings {
			v.Torn = append(v.Torn, at)
		}
	case err != nil:
		v.problem(at, err.Error())
	case e.Seq == v.head.seq+2:
		v.problem(at, fmt.Sprintf("record %d is missing before this line", e.Seq-1))
	case e.Seq > v.head.seq+2:
		v.problem(at, fmt.Sprintf("records %d to %d are missing before this line", v.head.seq+1, e.Seq-1))
	case e.Seq <= v.head.seq:
		v.problem(at, fmt.Sprintf("record %d is out of order: it follows record %d", e.Seq, v.head.seq))
	case e.Prev != v.head.hash:
		v.problem(at, fmt.Sprintf("record %d does not chain to the one before it, so one of them was replaced", e.Seq))
	case e.Seq == v.marked.seq && e.Hash != v.marked.hash:
		v.problem(at, fmt.Sprintf("record %d is not the one that %s names, so it was replaced", e.Seq, markerName))
	}
	if e.Seq > 0 {
		v.Records++
		v.head = head{e.Seq, e.Hash}
	}
	return true
}

func (v *verifier) problem(at Place, text string) {
	if len(v.Problems) < maxFindings {
		v.Problems = append(v.Problems, Problem{at, text})
	}
}
