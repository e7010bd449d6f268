package model

import "time"

// ConsoleSession is a browser that has signed in. It is no bearer token, and only its hash is kept.
type ConsoleSession struct {
	ID   string
	Hash string
	// TokenHash names the token that it acts as. After single sign-on it acts as UserID instead.
	TokenHash string
	UserID    string `store:"null"`
	// IsLink marks the code in a sign-in link, which can be exchanged once for a session.
	IsLink    bool
	ExpiresAt time.Time
}

// ConsolePath is the workspace's page in the console. A Stack's component goes by its id.
func (w *Workspace) ConsolePath() string {
	switch {
	case w.IsStack():
		return "/org/" + w.Organization + "/stacks/" + w.ID
	case w.IsComponent():
		return "/app/" + w.Organization + "/" + w.ID
	}
	return "/app/" + w.Organization + "/" + w.Name
}

// RunPath is the page of one of the workspace's runs.
func (w *Workspace) RunPath(runID string) string { return w.ConsolePath() + "/runs/" + runID }
