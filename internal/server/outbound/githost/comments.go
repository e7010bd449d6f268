package githost

// markedComment is a comment that begins with the marker.
type markedComment struct{ id, author int64 }

// oldestOwn passes over other people's comments. Anybody can write the marker, and could rewrite a report that was put there.
func oldestOwn(marked []markedComment, self func() (int64, error)) (int64, error) {
	if len(marked) == 0 {
		return 0, nil
	}
	author, err := self()
	if err != nil {
		return 0, failed("asking whose the token is", err)
	}
	for _, comment := range marked {
		if comment.author == author {
			return comment.id, nil
		}
	}
	return 0, nil
}
