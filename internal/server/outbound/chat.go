package outbound

// A run's message is a user's text, so in both chats it goes where no markup is read.

type typedText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type slack struct {
	Text   string       `json:"text"`
	Blocks []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text typedText `json:"text"`
}

func slackPayload(m Message) slack {
	return slack{Text: m.subject(), Blocks: []slackBlock{{"section", typedText{"plain_text", m.subject() + "\n" + m.text()}}}}
}

type teams struct {
	Type        string            `json:"type"`
	Attachments []teamsAttachment `json:"attachments"`
}

type teamsAttachment struct {
	ContentType string       `json:"contentType"`
	Content     adaptiveCard `json:"content"`
}

type adaptiveCard struct {
	Type    string     `json:"type"`
	Version string     `json:"version"`
	Body    []richText `json:"body"`
}

type richText struct {
	Type    string      `json:"type"`
	Inlines []typedText `json:"inlines"`
}

func teamsPayload(m Message) teams {
	card := adaptiveCard{Type: "AdaptiveCard", Version: "1.2"}
	for _, text := range []string{m.subject(), m.text()} {
		card.Body = append(card.Body, richText{"RichTextBlock", []typedText{{"TextRun", text}}})
	}
	return teams{Type: "message", Attachments: []teamsAttachment{{"application/vnd.microsoft.card.adaptive", card}}}
}
