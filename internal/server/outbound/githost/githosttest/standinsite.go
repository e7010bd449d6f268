package githosttest

import (
	"errors"
	"fmt"

	"github.com/loam-iac/loam/test/testtools"
)

func (s *standIn) create(r *Repository, visibility Visibility) {
	dir := r.t.TempDir()
	r.Git("init", "--bare", "--initial-branch=main", dir)
	testtools.Must(git(dir, "config", "uploadpack.allowAnySHA1InWant", "true"))(r.t)
	s.mutex.Lock()
	defer s.unlock()
	s.projects[r.Identifier] = &project{id: s.newID(), path: r.Identifier, dir: dir, visibility: visibility, required: map[string]string{}}
}

// lock must be followed by unlock.
func (s *standIn) lock(r *Repository) *project {
	s.mutex.Lock()
	return s.projects[r.Identifier]
}

func (s *standIn) open(r *Repository, branch, into string) int {
	p := s.lock(r)
	defer s.unlock()
	head := testtools.Must(git(p.dir, "rev-parse", "--verify", "refs/heads/"+branch))(r.t)
	return s.addPull(r, p, &pull{branch: branch, into: into}, head)
}

// openFromFork keeps no fork, as only the pull request's ref is seen from the repository.
func (s *standIn) openFromFork(r *Repository, branch, into string) int {
	p := s.lock(r)
	defer s.unlock()
	r.Git("push", p.dir, branch+":"+s.dialect.pullRef(len(p.pulls)+1))
	return s.addPull(r, p, &pull{branch: branch, into: into, fork: true}, r.Git("rev-parse", branch))
}

func (s *standIn) addPull(r *Repository, p *project, request *pull, head string) int {
	p.pulls = append(p.pulls, request)
	request.number = len(p.pulls)
	r.check(s.moveHead(p, request, head))
	return request.number
}

func (s *standIn) setClosed(r *Repository, number int, closed bool) {
	p := s.lock(r)
	defer s.unlock()
	request := p.pulls[number-1]
	request.closed = closed
	if !closed && !request.fork {
		r.check(s.moveHead(p, request, testtools.Must(git(p.dir, "rev-parse", "refs/heads/"+request.branch))(r.t)))
		return
	}
	s.announce(p, request)
}

func (s *standIn) merge(r *Repository, number int, style MergeStyle) error {
	p := s.lock(r)
	defer s.unlock()
	request := p.pulls[number-1]
	if request.closed {
		return errors.New("the pull request is closed")
	}
	if context := p.required[request.into]; context != "" && p.latest(request.sha)[context].State != "success" {
		return fmt.Errorf("the required status %q is not a success", context)
	}
	steps := map[MergeStyle][][]string{
		MergeCommit: {{"merge", "--no-ff", "--message=Merge", request.sha}},
		Squash:      {{"merge", "--squash", request.sha}, {"commit", "--allow-empty", "--message=Squash"}},
		Rebase:      {{"rebase", "--force-rebase", "origin/" + request.into, request.sha}},
		FastForward: {{"merge", "--ff-only", request.sha}},
	}[style]
	work := r.t.TempDir()
	r.Git("clone", "--shared", "--branch", request.into, p.dir, work)
	for _, step := range append(steps, []string{"push", "origin", "HEAD:refs/heads/" + request.into}) {
		if _, err := git(work, step...); err != nil {
			return err
		}
	}
	request.closed, request.style = true, style
	request.mergedAs = testtools.Must(git(work, "rev-parse", "HEAD"))(r.t)
	s.announce(p, request)
	return s.pushed(p)
}

func (s *standIn) comment(r *Repository, number int, body string) {
	p := s.lock(r)
	defer s.unlock()
	p.comments = append(p.comments, &comment{id: s.newID(), author: outsiderID, number: number, body: body})
}

func (s *standIn) requireStatus(r *Repository, branch, context string) {
	p := s.lock(r)
	defer s.unlock()
	p.required[branch] = context
}

func (s *standIn) statuses(r *Repository, sha string) map[string]Status {
	p := s.lock(r)
	defer s.unlock()
	return p.latest(sha)
}

func (p *project) latest(sha string) map[string]Status {
	latest := map[string]Status{}
	for _, found := range p.statuses {
		if found.sha == sha {
			latest[found.context] = found.Status
		}
	}
	return latest
}

func (p *project) hasCommit(sha string) bool {
	_, err := git(p.dir, "cat-file", "-e", "--end-of-options", sha+"^{commit}")
	return err == nil
}

// headID is the id of the repository that has a pull request's branch.
func (p *project) headID(request *pull) int64 {
	const forks = 1_000_000
	if request.fork {
		return forks + p.id
	}
	return p.id
}

func (s *standIn) comments(r *Repository, number int) (bodies []string) {
	p := s.lock(r)
	defer s.unlock()
	for _, found := range p.comments {
		if found.number == number {
			bodies = append(bodies, found.body)
		}
	}
	return bodies
}

func (s *standIn) hooks(r *Repository) (addresses []string) {
	p := s.lock(r)
	defer s.unlock()
	for _, h := range p.hooks {
		addresses = append(addresses, h.url)
	}
	return addresses
}
