package card

import (
	"fmt"
	"path"
	"slices"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

const (
	pieceLen = 90
	// piecesInStep is ArduCopter SITL's rate. PX4's is higher.
	piecesInStep = 320
	recordEvery  = 100 * time.Millisecond
	// The oldest log is deleted beyond keptLogs, and one stops growing at longestLog.
	keptLogs, longestLog = 50, 1 << 20
)

// Logger writes a log of each flight, and serves the log protocol.
type Logger struct {
	card    *Card
	dialect Dialect
	// always is the parameter that has it log while disarmed.
	always onboard.Param
	number int

	board   *onboard.Board
	writing *node
	flown   bool
	warned  bool
	// listed is PX4's last listing, which its ids refer to.
	listed  [][]byte
	sending logRequest
}

type logRequest struct {
	id       uint16
	data     []byte
	at, stop int
}

// NewLogger makes the logger of an autopilot.
func NewLogger(c *Card, d Dialect, p *onboard.Params) *Logger {
	return &Logger{card: c, dialect: d, always: p.Add(either(d, "LOG_DISARMED", "SDLOG_MODE"), mav.MAV_PARAM_TYPE_INT32, 0)}
}

func logFolder(d Dialect) string { return either(d, "/logs", "/log") }

// LogPath is where a firmware keeps its log of that number.
func LogPath(d Dialect, number int) string {
	return fmt.Sprintf(either(d, "/logs/%08d.BIN", "/log/sess001/log%03d.ulg"), number)
}

func (l *Logger) names() []string {
	return slices.DeleteFunc(l.card.below(logFolder(l.dialect)), func(name string) bool { return path.Ext(name) != either(l.dialect, ".BIN", ".ulg") })
}

func (l *Logger) logs() (logs [][]byte) {
	for _, name := range l.names() {
		logs = append(logs, l.card.nodes[name].data)
	}
	return logs
}

func (l *Logger) follow(b *onboard.Board) {
	if l.board != b {
		*l = Logger{card: l.card, dialect: l.dialect, always: l.always, number: l.number, board: b}
	}
}

// Step implements onboard.Device.
func (l *Logger) Step(b *onboard.Board) {
	l.follow(b)
	if l.dialect == PX4 || !b.Armed {
		l.sendPieces(piecesInStep)
	}
	if b.Now%recordEvery != 0 {
		return
	}
	// PX4's mode 1 is from the boot until the first disarming.
	if l.flown = l.flown || b.Armed; !b.Armed && (b.Param(l.always) != 1 || l.dialect == PX4 && l.flown) {
		l.writing = nil
		return
	}
	if l.writing == nil {
		l.begin()
	}
	if len(l.writing.data) < longestLog {
		l.writing.data = appendRecord(l.writing.data, l.dialect, b)
	}
}

func (l *Logger) begin() {
	if names := l.names(); len(names) >= keptLogs {
		delete(l.card.nodes, names[0])
	}
	for l.number++; l.card.nodes[LogPath(l.dialect, l.number)] != nil; {
		l.number++
	}
	l.writing = &node{data: logHeader(l.dialect, l.board)}
	l.card.add(LogPath(l.dialect, l.number), l.writing)
}

// Receive implements onboard.Device.
func (l *Logger) Receive(b *onboard.Board, f mavlink.Frame) bool {
	switch f.MsgID {
	case mav.MsgLogRequestList, mav.MsgLogRequestData, mav.MsgLogRequestEnd, mav.MsgLogErase:
	default:
		return false
	}
	l.follow(b)
	warned := l.warned
	if l.warned = l.dialect == ArduPilot && b.Armed; l.warned {
		if !warned {
			b.Send(statusText(mav.MAV_SEVERITY_ERROR, "Disarm for log download"))
		}
		return true
	}
	busy := l.dialect == ArduPilot && l.sending.at < l.sending.stop
	switch f.MsgID {
	case mav.MsgLogRequestList:
		if busy {
			b.Send(statusText(mav.MAV_SEVERITY_INFO, "Log download in progress"))
		} else {
			l.list(mavlink.Decode[mav.LogRequestList](f))
		}
	case mav.MsgLogRequestData:
		if !busy {
			l.request(mavlink.Decode[mav.LogRequestData](f))
		}
	case mav.MsgLogErase:
		for _, name := range l.card.below(logFolder(l.dialect)) {
			delete(l.card.nodes, name) // PX4 writes on into a file that has no name
		}
		l.sending, l.writing = logRequest{}, either(l.dialect, nil, l.writing)
	default:
		l.sending = logRequest{}
	}
	return true
}

func statusText(severity uint8, text string) *mav.Statustext {
	m := &mav.Statustext{Severity: severity}
	copy(m.Text[:], text)
	return m
}

// list gives no times, as a board whose clock is not set. PX4 ignores the end of the range, and says nothing if it has no logs.
func (l *Logger) list(r mav.LogRequestList) {
	l.listed, l.sending = l.logs(), logRequest{}
	count := uint16(len(l.listed))
	if count == 0 && l.dialect == ArduPilot {
		l.board.Send(&mav.LogEntry{})
	}
	for i, data := range l.listed {
		if id := uint16(i + either(l.dialect, 1, 0)); id >= r.Start && (id <= r.End || l.dialect == PX4) {
			l.board.Send(&mav.LogEntry{Id: id, NumLogs: count, LastLogNum: min(count, r.End), Size: uint32(len(data))})
		}
	}
}

func (l *Logger) request(r mav.LogRequestData) {
	logs, index := l.listed, int(r.Id)
	if l.dialect == ArduPilot {
		logs, index = l.logs(), index-1
	}
	if l.sending = (logRequest{}); index < 0 || index >= len(logs) {
		return
	}
	data := logs[index]
	if l.dialect == PX4 {
		// The end wraps round at 32 bits, and the first piece goes whatever it is.
		l.sending = logRequest{id: r.Id, data: data, at: int(r.Ofs), stop: min(max(int(r.Ofs+r.Count), int(r.Ofs)+1), len(data))}
		return
	}
	stop := min(int(r.Ofs)+int(r.Count), len(data))
	if int(r.Ofs) >= stop {
		l.board.Send(&mav.LogData{Id: r.Id, Ofs: r.Ofs})
	}
	l.sending = logRequest{id: r.Id, data: data[:stop], at: int(r.Ofs), stop: stop}
	l.sendPieces(piecesInStep / 8) // what it sends before it reads the next request
}

func (l *Logger) sendPieces(most int) {
	for s := &l.sending; most > 0 && s.at < s.stop; most-- {
		m := &mav.LogData{Id: s.id, Ofs: uint32(s.at)}
		m.Count = uint8(copy(m.Data[:], s.data[s.at:]))
		l.board.Send(m)
		s.at += pieceLen
	}
}
