package suite

import (
	"crypto/sha256"
	"fmt"

	"mavgate/internal/textfile"
)

// Whose words a prompt has.
const (
	OwnWording       = "own"
	PublishedWording = "published"
)

// PEACE credits the published prompts, whose ids the prompts suite shares.
const PEACE = `Erdem Uysal, Timo Kehrer and Sebastiano Panichella, "PEACE: A Planner-Executor Agent with Constraint Enforcement for UAVs", ` +
	"arXiv:2606.00104; huggingface.co/datasets/erdemuysalx/uav-mission-prompts"

// Wording is a file of published prompts: {"metadata": {"name", "version"}, "prompts": [{"id", "prompt"}]}.
type Wording struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Credit  string `json:"credit"`
	// Digest is the SHA-256 of the ids and prompts, by which two runs can be seen to have had the same.
	Digest string `json:"sha256"`
}

// Reword gives each task the prompt that a published file has for its id. A task that it lacks keeps its own.
func (s Set) Reword(path, credit string) (*Wording, error) {
	w := &Wording{Credit: credit}
	return w, readJSON(path, func(root *textfile.Value) error {
		list := root.Get("prompts")
		if list == nil || list.Kind != textfile.Array {
			return root.Errorf(`the list "prompts" is missing; name a file whose prompts each have an id and a prompt`)
		}
		prompts, sum := map[string]string{}, sha256.New()
		for _, v := range list.Members {
			id, prompt := v.Get("id"), v.Get("prompt")
			switch {
			case id == nil || prompt == nil || !prompt.Quoted || len(prompt.Text) > maxText:
				return v.Errorf("each prompt needs an id, and a prompt of up to %d bytes", maxText)
			case prompts[id.Text] != "":
				return v.Errorf("the id %s appears twice; remove one", textfile.Quote(id.Text))
			}
			prompts[id.Text] = prompt.Text
			fmt.Fprintf(sum, "%q %q\n", id.Text, prompt.Text)
		}
		about := root.Get("metadata")
		w.Name, w.Version, w.Digest = fmt.Sprintf("%.200s", about.Get("name")), fmt.Sprintf("%.40s", about.Get("version")), fmt.Sprintf("%x", sum.Sum(nil))
		if !s.reword(prompts) {
			return list.Errorf("none of these ids is a task of this run; add --suite prompts")
		}
		return nil
	})
}

func (s Set) reword(prompts map[string]string) (some bool) {
	for _, t := range s {
		if prompt := prompts[t.ID]; prompt != "" {
			t.Prompt, t.Wording, some = prompt, PublishedWording, true
		}
	}
	return some
}
