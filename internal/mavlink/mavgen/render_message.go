package main

import (
	"fmt"
	"strings"
)

func (s *source) messages(messages []*message) {
	s.line("\n// Message ids.\nconst (")
	for _, m := range messages {
		s.line("Msg%s = %d", camel(m.Name), m.ID)
	}
	s.line(")")
	for _, m := range messages {
		s.message(m)
	}
}

func (s *source) message(m *message) {
	name := camel(m.Name)
	s.line("\n// %s is the message %s.\ntype %[1]s struct {", name, m.Name)
	for _, f := range m.declared {
		s.line("%s %s%s", camel(f.Name), f.declaredType(), f.comment())
	}
	s.line("}\n\n// MsgID implements Message.\nfunc (*%s) MsgID() uint32 { return Msg%[1]s }", name)

	s.line("\n// AppendPayload implements Message.\nfunc (m *%s) AppendPayload(b []byte) []byte {", name)
	for _, f := range m.wire {
		s.line("%s", f.encoder())
	}
	s.line("return b\n}")

	s.line("\n// Unmarshal implements Message.\nfunc (m *%s) Unmarshal(payload []byte) {", name)
	s.line("var b [%d]byte\ncopy(b[:], payload)", m.len)
	for _, f := range m.wire {
		s.line("%s", f.decoder())
	}
	s.line("}")
}

func (f *field) declaredType() string {
	if f.count > 0 {
		return fmt.Sprintf("[%d]%s", f.count, f.goType)
	}
	return f.goType
}

// comment gives a field's unit and enum, and marks an extension.
func (f *field) comment() string {
	var facts []string
	for _, fact := range []string{f.Units, f.Enum} {
		if fact != "" {
			facts = append(facts, fact)
		}
	}
	if f.extension {
		facts = append(facts, "MAVLink 2 only")
	}
	if len(facts) == 0 {
		return ""
	}
	return " // " + strings.Join(facts, ", ")
}

func (f *field) isByte() bool { return f.goType == "byte" || f.goType == "uint8" }

func (f *field) encoder() string {
	name := "m." + camel(f.Name)
	switch {
	case f.count == 0:
		return "b = " + f.put(name)
	case f.isByte():
		return fmt.Sprintf("b = append(b, %s[:]...)", name)
	}
	return fmt.Sprintf("for _, v := range &%s {\nb = %s\n}", name, f.put("v"))
}

func (f *field) decoder() string {
	name := "m." + camel(f.Name)
	switch {
	case f.count == 0:
		return name + " = " + f.get(fmt.Sprint(f.offset))
	case f.isByte():
		return fmt.Sprintf("copy(%s[:], b[%d:])", name, f.offset)
	}
	return fmt.Sprintf("for i := range %s {\n%[1]s[i] = %s\n}", name, f.get(fmt.Sprintf("%d+%d*i", f.offset, f.size)))
}

// put is the expression that appends one value to b.
func (f *field) put(value string) string {
	if f.isByte() {
		return fmt.Sprintf("append(b, %s)", value)
	}
	return fmt.Sprintf("append%s(b, %s)", camel(f.goType), value)
}

// get is the expression that reads one value from b.
func (f *field) get(offset string) string {
	if f.isByte() {
		return fmt.Sprintf("b[%s]", offset)
	}
	return fmt.Sprintf("read%s(b[%s:])", camel(f.goType), offset)
}

// fields writes each message's fields as one string, which costs nothing until mav.Fields reads it.
func (s *source) fields(all []*message) {
	s.line("\n// layout lists a message's fields as declared, each as name:type:count:offset:units:enum.")
	s.line("func layout(id uint32) string {\nswitch id {")
	for _, m := range all {
		words := make([]string, len(m.declared))
		for i, f := range m.declared {
			words[i] = fmt.Sprintf("%s:%s:%d:%d:%s:%s", f.Name, strings.TrimSuffix(f.wireType, "_t"), f.count, f.offset, f.Units, f.Enum)
		}
		s.line("case Msg%s:\nreturn %q", camel(m.Name), strings.Join(words, " "))
	}
	s.line("}\nreturn \"\"\n}")
}
