package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// logTimeouts is how many request timeouts the download of one log may take.
const logTimeouts = 6

// CopyJobLog streams a job's log, which is not redacted. What came before an error has been written.
func (r *Repo) CopyJobLog(ctx context.Context, job int64, to io.Writer) error {
	address, response, err := r.api.Actions.GetWorkflowJobLogs(ctx, r.owner, r.name, job, 1)
	if err != nil && response != nil { // go-github gives these no type.
		doing := fmt.Sprintf("read the log of job %d", job)
		return &Error{Doing: doing, Needs: "actions: read", Status: response.StatusCode, Message: http.StatusText(response.StatusCode)}
	}
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, logTimeouts*r.traffic.timeout)
		defer cancel()
		err = downloadWithoutToken(ctx, address.String(), to)
	}
	return explain(err, "", "read the log of job %d", job)
}

// downloadWithoutToken goes around our transport: the address is signed, and the server is not GitHub's API.
func downloadWithoutToken(ctx context.Context, address string, to io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New("its store answered " + response.Status)
	}
	_, err = io.Copy(to, response.Body)
	return err
}
