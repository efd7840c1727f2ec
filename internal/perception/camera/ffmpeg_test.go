//go:build unix

package camera

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mavgate/internal/sharedtest"
)

// standIn puts a shell script in ffmpeg's place.
func standIn(t *testing.T, script string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	save(t, dir, "ffmpeg", []byte("#!/bin/sh\ncd '"+dir+"'\nprintf '%s\\n' \"$@\" >arguments\n"+script))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return dir
}

func TestASourceIsOneArgumentOfFFmpeg(t *testing.T) {
	for source, want := range map[string]string{"/dev/video9; touch x": "-f\nv4l2\n", "rtsp://camera.test/a?b=$(c)&d": "-f\nrtsp\n"} {
		dir := standIn(t, "cat picture; exec sleep 600")
		save(t, dir, "picture", numbered(7))
		f, err := open(t, source, Config{}).Capture(t.Context())
		got, _ := os.ReadFile(filepath.Join(dir, "arguments"))
		if number(f) != 7 || !strings.Contains(string(got), want) || !strings.Contains(string(got), "\n-i\n"+source+"\n") {
			t.Errorf("got picture %d, %v, from the arguments %q", number(f), err, got)
		}
	}
}

func TestFFmpegsComplaintIsPassedOnWithoutThePassword(t *testing.T) {
	standIn(t, `echo "$@" >&2; printf 'hunter/2 is \033[31mwrong: 401' >&2; exit 1`)
	_, err := open(t, "rtsp://me:hunter%2F2@camera.test/key=hunter3", Config{}).Capture(t.Context())
	if !errors.Is(err, ErrDropped) || !strings.Contains(err.Error(), "wrong: 401") || strings.Contains(err.Error(), "hunter") || strings.Contains(err.Error(), "\x1b") {
		t.Errorf("got %v", err)
	}
	t.Setenv("PATH", "")
	if _, err := Open(Config{Source: Source{kind: fromDevice}}); !strings.Contains(fmt.Sprint(err), "needs ffmpeg") {
		t.Errorf("got %v", err)
	}
}

// TestRTSP has the real ffmpeg fetch H.264 from a server with a password, which hangs up after the first capture.
func TestRTSP(t *testing.T) {
	film, err := exec.Command(sharedtest.Program(t, "ffmpeg"), strings.Fields(
		"-v error -f lavfi -i color=c=red:s=160x120:r=20,noise=alls=9:allf=t -t 2 -pix_fmt yuv420p -c:v libx264 -tune zerolatency -threads 1 -g 5 -f h264 -")...).Output()
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	conns := make(chan net.Conn, 100)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conns <- conn
			go serveRTSP(conn, bytes.Split(film, []byte{0, 0, 1})[1:])
		}
	}()
	cam := open(t, fmt.Sprintf("rtsp://me:hunter2@%s/main", listener.Addr()), Config{Latency: 300 * time.Millisecond})
	for range 2 {
		f, err := cam.Capture(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if r, g, b, _ := f.Picture.At(80, 60).RGBA(); number(f) != 160 || r < 0xd000 || max(g, b) > 0x3000 {
			t.Errorf("got a picture %d wide, of colour %x %x %x", number(f), r, g, b)
		}
		(<-conns).Close()
	}
	_, err = open(t, fmt.Sprintf("rtsp://me:hunter3@%s/main", listener.Addr()), Config{}).Capture(t.Context())
	if text := fmt.Sprint(err); !strings.Contains(text, "401") || strings.Contains(text, "hunter") {
		t.Errorf("with a wrong password: %v", err)
	}
}

func serveRTSP(conn net.Conn, units [][]byte) {
	defer conn.Close()
	const sdp = "v=0\r\ns=camera\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"
	for r, playing := textproto.NewReader(bufio.NewReader(conn)), false; !playing; {
		line, _ := r.ReadLine()
		header, err := r.ReadMIMEHeader()
		if err != nil {
			return
		}
		status, rest := "200 OK", "\r\n"
		switch method, _, _ := strings.Cut(line, " "); {
		case header.Get("Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("me:hunter2")):
			status, rest = "401 Unauthorized", "WWW-Authenticate: Basic realm=\"camera\"\r\n\r\n"
		case method == "DESCRIBE":
			rest = fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(sdp), sdp)
		case method == "SETUP":
			rest = "Session: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n\r\n"
		case method == "PLAY":
			playing = true
		}
		fmt.Fprintf(conn, "RTSP/1.0 %s\r\nCSeq: %s\r\n%s", status, header.Get("CSeq"), rest)
	}
	frames := time.NewTicker(50 * time.Millisecond)
	defer frames.Stop()
	for n, clock := 0, uint32(0); ; n++ {
		unit := bytes.TrimRight(units[n%len(units)], "\x00")
		packet := []byte{'$', 0, 0, 0, 0x80, 96, byte(n >> 8), byte(n), 0, 0, 0, 0, 0, 0, 0, 1}
		binary.BigEndian.PutUint16(packet[2:], uint16(12+len(unit)))
		binary.BigEndian.PutUint32(packet[8:], clock)
		if isPicture := unit[0]&0x1f <= 5; isPicture {
			packet[5], clock = packet[5]|0x80, clock+4500
			<-frames.C
		}
		if _, err := conn.Write(append(packet, unit...)); err != nil {
			return
		}
	}
}
