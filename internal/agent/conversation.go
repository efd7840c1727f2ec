package agent

import (
	"fmt"
	"slices"
	"strings"

	"mavgate/internal/harness"
	"mavgate/internal/llm"
)

const (
	// leastRoom is what a window must have beyond the first prompt, in tokens, for a few turns and their results.
	leastRoom = 1536
	// mostReserve bounds what is kept free for the model's next turn.
	mostReserve = 16_000
	// Providers limit a request's pictures and its bytes, whatever its tokens.
	mostImages, mostImageBytes = 16, 12 << 20
	// bytesPerToken is on the safe side for JSON.
	bytesPerToken = 3
)

// conversation is what a model is sent. It only grows, since a change would lose the provider's cache and void the model's
// signed reasoning. When it is full, a fresh one takes its place.
type conversation struct {
	llm.Request
	window int
	// counted is the provider's own count of all up to the latest turn, and beyond is our estimate of what came after.
	counted, beyond    int
	images, imageBytes int
	log                logbook
}

func (c *conversation) size() int { return c.counted + c.beyond }

// room is what the window leaves for messages, once the tools are in and the next turn is allowed for.
func (c *conversation) room() int {
	return c.window - c.reserve() - llm.Estimate(llm.Request{System: c.System, Tools: c.Tools})
}

func (c *conversation) reserve() int { return min(c.window/5, mostReserve) }

func (c *conversation) full() bool {
	return len(c.Messages) > 1 && (c.size()+c.reserve() > c.window || c.images > mostImages || c.imageBytes > mostImageBytes)
}

// roomy refuses a window that would be full at once.
func (c *conversation) roomy() error {
	if need := c.size() + leastRoom; c.window < need {
		return harness.Stop(harness.Failed, "the model's context holds %d tokens, and the tools and the task need about %d; nothing was armed. "+
			"Give the model a larger context (--model-context), or it fewer tools (--toolsets minimal)", c.window, need)
	}
	return nil
}

// overflowed learns from a provider that found the conversation too long.
func (c *conversation) overflowed() { c.window = min(c.window, c.size()) }

func (c *conversation) asked(task, situation string) {
	c.log.asked(task)
	c.add(llm.Message{Text: task + "\n\n" + harnessMark + situation})
}

func (c *conversation) heard(turn llm.Turn) {
	c.log.said(turn.Text)
	c.add(llm.Message{Turn: &turn})
	// A server that reports no usage, or only what it had not cached, is not believed.
	if counted := turn.Usage.Input + turn.Usage.Output; counted > c.size()/2 {
		c.counted, c.beyond = counted, 0
	}
}

func (c *conversation) add(m llm.Message) {
	if len(c.Messages) == 0 {
		c.beyond = llm.Estimate(c.Request)
	}
	for i := range m.Results {
		// One result must not fill the window. The floor keeps every ordinary one whole.
		m.Results[i].Text = clip(m.Results[i].Text, max(c.window*bytesPerToken/4, 2<<10))
	}
	for _, image := range imagesOf(m) {
		c.images, c.imageBytes = c.images+1, c.imageBytes+len(image)
	}
	c.Messages = append(c.Messages, m)
	c.beyond += llm.Estimate(llm.Request{Messages: []llm.Message{m}})
}

func imagesOf(m llm.Message) [][]byte {
	images := slices.Clone(m.Images)
	for _, r := range m.Results {
		images = append(images, r.Images...)
	}
	return images
}

// compact starts afresh from the logbook. It asks no model, so it cannot fail or invent, and the last message, which
// the model has yet to see, comes along.
func (c *conversation) compact(situation string) {
	last, share := c.Messages[len(c.Messages)-1], max(c.room(), 0)*bytesPerToken/4
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n%sYou are part of the way through this task. The conversation grew too long, so this log takes its place. "+
		"Carry on from its end, and do not repeat what is done.\n%s", c.log.task, harnessMark, c.log.text(share))
	if len(last.Results) > 0 {
		text.WriteString("\nThe results of your last turn in full, as data:\n")
		for _, r := range last.Results {
			fmt.Fprintf(&text, "%s: %s\n", r.Name, clip(r.Text, max(share/len(last.Results), longestEntry)))
		}
	}
	if strings.HasPrefix(last.Text, harnessMark) {
		text.WriteString("\n" + last.Text)
	}
	text.WriteString("\n" + harnessMark + situation)
	images := imagesOf(last)
	c.Messages, c.counted, c.images, c.imageBytes = nil, 0, 0, 0
	c.add(llm.Message{Text: text.String(), Recalled: true, Images: images[max(len(images)-mostOtherImages, 0):]})
}
