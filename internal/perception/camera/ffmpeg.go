package camera

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"slices"
	"time"
)

const maxComplaintBytes = 16 << 10

// ffmpeg decodes in a process of its own, so that no stream can crash the one that flies.
type ffmpeg struct {
	program string
	source  Source
}

func (f ffmpeg) arguments() []string {
	input := []string{"-f", "v4l2", "-i", f.source.path}
	if f.source.kind == fromRTSP {
		// Over UDP a lost packet smears the picture until the next key frame.
		input = []string{"-protocol_whitelist", "rtp,udp,tcp,tls", "-f", "rtsp", "-rtsp_flags", "prefer_tcp", "-allowed_media_types", "video", "-i", f.source.url.String()}
	}
	// Each buffer and each thread would add delay that nobody has measured.
	return slices.Concat(
		[]string{"-nostdin", "-hide_banner", "-loglevel", "error", "-fflags", "nobuffer", "-flags", "low_delay", "-analyzeduration", "500000"}, input,
		[]string{"-an", "-r", "15", "-threads", "1", "-c:v", "mjpeg", "-q:v", "3", "-pix_fmt", "yuvj420p", "-flush_packets", "1", "-f", "image2pipe", "pipe:1"})
}

func (f ffmpeg) feed(ctx context.Context, to *live) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var said complaints
	cmd := exec.CommandContext(ctx, f.program, f.arguments()...) //nolint:gosec // no shell, and Parse has made the source a URL or a device
	cmd.Stderr, cmd.WaitDelay = &said, time.Second
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	err = deliverAll(out, to)
	stop()
	_ = cmd.Wait() // its words say more than its status
	if len(said) > 0 && !errors.Is(err, ErrPicture) {
		return errors.New("ffmpeg says: " + string(said))
	}
	return err
}

// complaints keeps the last of what is written to it, in whole lines, since half of a password would not be recognised.
type complaints []byte

func (c *complaints) Write(p []byte) (int, error) {
	for *c = append(*c, p...); len(*c) > maxComplaintBytes; {
		_, *c, _ = bytes.Cut(*c, []byte("\n"))
	}
	return len(p), nil
}
