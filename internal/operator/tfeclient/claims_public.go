package tfeclient

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"strings"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// ClaimPrefix is followed by the role, in the key of a tag and in the note on a description.
const ClaimPrefix = "loam-owner-"

var claimNote = regexp.MustCompile(` ?\[` + ClaimPrefix + `([a-z]+) (\S+)\]$`)

// unchanged is the nearest that the TFE API comes to a conditional write: a look just before it.
func unchanged(claims loamapi.Claims, role, previous string) error {
	if claims[role] != previous {
		return &Error{Status: http.StatusConflict, Detail: "it has another owner by now"}
	}
	return nil
}

// tagClaims keeps a claim as a key-value tag. The API cannot delete one such tag alone, so it stays, with noHolder.
type tagClaims struct {
	list func(ctx context.Context, id string) ([]*tfe.TagBinding, error)
	bind func(ctx context.Context, id string, tag *tfe.TagBinding) error
}

const noHolder = "none"

func (t tagClaims) read(ctx context.Context, id string) (loamapi.Claims, error) {
	tags, err := t.list(ctx, id)
	claims := loamapi.Claims{}
	for _, tag := range tags {
		if role, isClaim := strings.CutPrefix(tag.Key, ClaimPrefix); isClaim && tag.Value != noHolder {
			claims[role] = tag.Value
		}
	}
	return claims, err
}

func (t tagClaims) swap(ctx context.Context, id, role string, swap loamapi.ClaimSwap) error {
	claims, err := t.read(ctx, id)
	if err != nil {
		return err
	}
	if err := unchanged(claims, role, swap.Previous); err != nil {
		return err
	}
	return t.bind(ctx, id, &tfe.TagBinding{Key: ClaimPrefix + role, Value: cmp.Or(swap.Holder, noHolder)})
}

func (c *Client) bindWorkspaceTag(ctx context.Context, id string, tag *tfe.TagBinding) error {
	_, err := c.Workspaces.AddTagBindings(ctx, id, tfe.WorkspaceAddTagBindingsOptions{TagBindings: []*tfe.TagBinding{tag}})
	return err
}

func (c *Client) bindProjectTag(ctx context.Context, id string, tag *tfe.TagBinding) error {
	_, err := c.Projects.AddTagBindings(ctx, id, tfe.ProjectAddTagBindingsOptions{TagBindings: []*tfe.TagBinding{tag}})
	return err
}

// descriptionClaims keeps a set's one claim as a note at the end of its description.
type descriptionClaims struct {
	client *Client
	kind   string
}

type described struct {
	Description string `json:"description"`
}

func (d descriptionClaims) get(ctx context.Context, id string) (string, error) {
	object, err := attributesOf[described](ctx, d.client, d.kind, id)
	return object.Description, err
}

// SplitDescription parts what a person wrote of a set from the note of its owner.
func SplitDescription(description string) (text, note string) {
	note = claimNote.FindString(description)
	return strings.TrimSuffix(description, note), note
}

// WithClaimNote returns the description that gives a set a new text, and keeps its owner.
func (c *Client) WithClaimNote(ctx context.Context, id, text string) (string, error) {
	store, noted := c.claimStore(id).(descriptionClaims)
	if !noted {
		return text, nil
	}
	description, err := store.get(ctx, id)
	_, note := SplitDescription(description)
	return text + note, err
}

func claimsIn(description string) loamapi.Claims {
	if match := claimNote.FindStringSubmatch(description); match != nil {
		return loamapi.Claims{match[1]: match[2]}
	}
	return loamapi.Claims{}
}

func (d descriptionClaims) read(ctx context.Context, id string) (loamapi.Claims, error) {
	description, err := d.get(ctx, id)
	return claimsIn(description), err
}

func (d descriptionClaims) swap(ctx context.Context, id, role string, swap loamapi.ClaimSwap) error {
	description, err := d.get(ctx, id)
	if err != nil {
		return err
	}
	if err := unchanged(claimsIn(description), role, swap.Previous); err != nil {
		return err
	}
	text, _ := SplitDescription(description)
	if swap.Holder != "" {
		text += " [" + ClaimPrefix + role + " " + swap.Holder + "]"
	}
	return setAttributes(ctx, d.client, d.kind, id, described{text})
}
