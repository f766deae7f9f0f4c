package cli

import (
	"os"
	"strings"

	"github.com/cutover/cutover"
)

// actor is who runs this command and why, but for the ARN, which the engine asks of AWS.
func (g Globals) actor() cutover.Actor {
	actor := ciJob(func(name string) string { return strings.TrimSpace(os.Getenv(name)) })
	actor.Message = g.Message
	return actor
}

// messageFromFile is the message of the service that the flags are set for, unless a flag or a variable gives one.
func (s *session) messageFromFile() string {
	if s.flags.fromFile("message") {
		return s.Message
	}
	return ""
}

// ciJob is the commit and the job's address, where GitHub Actions or GitLab CI give them.
func ciJob(variable func(string) string) (job cutover.Actor) {
	switch {
	case variable("GITHUB_ACTIONS") == "true":
		job.Commit = variable("GITHUB_SHA")
		server, repository := variable("GITHUB_SERVER_URL"), variable("GITHUB_REPOSITORY")
		run, attempt := variable("GITHUB_RUN_ID"), variable("GITHUB_RUN_ATTEMPT")
		if server == "" || repository == "" || run == "" {
			break
		}
		job.Job = strings.TrimSuffix(server, "/") + "/" + repository + "/actions/runs/" + run
		if attempt != "" && attempt != "1" {
			job.Job += "/attempts/" + attempt
		}
	case variable("GITLAB_CI") == "true":
		job.Commit, job.Job = variable("CI_COMMIT_SHA"), variable("CI_JOB_URL")
	}
	return job
}
