package card

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"path"
	"strings"

	"mavgate/internal/mavlink/mav"
)

var notFound = []byte{mav.MAV_FTP_ERR_FILENOTFOUND}

func errno(n byte) []byte { return []byte{mav.MAV_FTP_ERR_FAILERRNO, n} }

func number(n int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(n)) }

func (s *Server) list(dir string, from int) (data, refusal []byte) {
	s.staleExists = false
	if n := s.nodes[clean(dir)]; n == nil || !n.directory {
		return nil, notFound
	}
	entries := either(s.dialect, []string{"D.", "D.."}, []string{"S", "S"})
	if strings.HasPrefix(clean(dir), "/@") {
		entries = nil
	}
	for _, name := range s.children(dir) {
		if n := s.nodes[name]; name == "/@PARAM" {
			continue // it can be read, and not listed
		} else if n.directory {
			entries = append(entries, "D"+path.Base(name))
		} else {
			entries = append(entries, fmt.Sprintf("F%s\t%d", path.Base(name), n.size()))
		}
	}
	end := either(s.dialect, "\x00\x00", "\x00")
	for _, entry := range entries[min(from, len(entries)):] {
		if len(data)+len(entry)+len(end) > blockLen {
			break
		}
		data = append(data, entry+end...)
	}
	if data == nil {
		return nil, []byte{mav.MAV_FTP_ERR_EOF}
	}
	return data, nil
}

func (s *Server) open(name string, writing bool) (data, refusal []byte) {
	if s.file != nil {
		return nil, []byte{either[byte](s.dialect, mav.MAV_FTP_ERR_FAIL, mav.MAV_FTP_ERR_NOSESSIONSAVAILABLE)}
	}
	name, query, _ := strings.Cut(name, "?")
	if writing && s.nodes[clean(name)] == nil {
		if refusal := s.create(name, &node{}); refusal != nil {
			return nil, refusal
		}
	}
	n := s.nodes[clean(name)]
	switch {
	case n == nil:
		return nil, notFound
	case n.directory:
		return nil, errno(errIsDirectory)
	case writing && n.generate != nil:
		return nil, errno(errReadOnly)
	case writing:
		size := n.size()
		n.data, s.file = nil, &openFile{node: n, writing: true}
		return either(s.dialect, nil, number(size)), nil
	}
	s.file = &openFile{node: n, data: n.content(s.board, query)}
	if n.claimed > 0 {
		return number(n.claimed), nil
	}
	return number(len(s.file.data)), nil
}

func (s *Server) access(r ftpPacket) (data, refusal []byte) {
	f, offset := s.file, int(r.offset)
	switch {
	case f == nil:
		return nil, []byte{either[byte](s.dialect, mav.MAV_FTP_ERR_FILENOTFOUND, mav.MAV_FTP_ERR_INVALIDSESSION)}
	case f.writing != (r.opcode == mav.MAV_FTP_OPCODE_WRITEFILE):
		return nil, []byte{mav.MAV_FTP_ERR_FAIL}
	case f.writing:
		growth := max(offset+len(r.data)-len(f.node.data), 0)
		if s.used()+growth > capacity {
			return nil, errno(errNoSpace)
		}
		f.node.data = append(f.node.data, make([]byte, growth)...)
		copy(f.node.data[offset:], r.data)
		return either(s.dialect, nil, number(len(r.data))), nil
	case f.node.generate != nil && s.dialect == ArduPilot && f.readSize != 0 && f.readSize != r.size:
		const errInvalid = 22
		return nil, errno(errInvalid)
	}
	if f.readSize = r.size; offset >= len(f.data) {
		return nil, []byte{mav.MAV_FTP_ERR_EOF}
	}
	return f.data[offset:min(offset+r.size, len(f.data))], nil
}

// vacant gives the reason why nothing can be put at a path.
func (s *Server) vacant(name string) (refusal []byte) {
	switch parent := s.nodes[path.Dir(clean(name))]; {
	case s.nodes[clean(name)] != nil:
		return []byte{mav.MAV_FTP_ERR_FILEEXISTS}
	case parent == nil || !parent.directory:
		return notFound
	case strings.HasPrefix(clean(name), "/@"):
		return errno(errReadOnly)
	case s.used() >= capacity:
		return errno(errNoSpace)
	}
	return nil
}

func (s *Server) create(name string, n *node) (refusal []byte) {
	if refusal = s.vacant(name); refusal == nil {
		s.add(name, n)
	}
	return refusal
}

func (s *Server) remove(name string) (refusal []byte) {
	switch n := s.nodes[clean(name)]; {
	case n == nil:
		return notFound
	case n.generate != nil || clean(name) == "/":
		return errno(errReadOnly)
	case len(s.below(name)) > 0:
		return errno(errNotEmpty)
	}
	delete(s.nodes, clean(name))
	return nil
}

// rename never replaces, as on the FAT cards of real boards.
func (s *Server) rename(from, to string) (refusal []byte) {
	from, to = clean(from), clean(to)
	if s.nodes[from] == nil || strings.HasPrefix(to, strings.TrimSuffix(from, "/")+"/") {
		return notFound
	}
	if refusal := s.vacant(to); refusal != nil {
		return refusal
	}
	for _, name := range append(s.below(from), from) {
		s.nodes[to+strings.TrimPrefix(name, from)] = s.nodes[name]
		delete(s.nodes, name)
	}
	return nil
}

func (s *Server) checksum(name string) (data, refusal []byte) {
	n := s.nodes[clean(name)]
	if n == nil || n.directory {
		return nil, notFound
	}
	// CRC-32 without the usual inversion before and after.
	return number(int(^crc32.Update(^uint32(0), crc32.IEEETable, n.content(s.board, "")))), nil
}
