package engine

import (
	"context"
	"errors"
	"slices"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/forkgap/forkgap/cmd/internal/cli"
)

// coordinating returns the charter of a study's coordinator, or nil if none is
// running, and what it last said of its progress.
func coordinating(ctx context.Context, c client.Client, name string) (*charter, *cli.Status, error) {
	s := &cli.Status{}
	about, err := c.DescribeWorkflow(ctx, studyID(name), "")
	if errors.As(err, new(*serviceerror.NotFound)) || err == nil && about.Status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return nil, s, nil
	} else if err != nil {
		return nil, nil, err
	}
	for _, a := range about.RawResponse.GetPendingActivities() {
		if err := converter.GetDefaultDataConverter().FromPayloads(a.GetHeartbeatDetails(), s); err != nil {
			return nil, nil, err
		}
	}
	var theirs charter
	return &theirs, s, input(ctx, c, studyID(name), &theirs)
}

// workers lists those that the server has lately seen at a queue. A worker polls for
// workflow tasks also while all its slots are busy.
func workers(ctx context.Context, c client.Client, queue string) ([]string, error) {
	about, err := c.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	names := []string{}
	for _, p := range about.GetPollers() {
		names = append(names, p.GetIdentity())
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// Status implements [cli.Engine].
func (t *Temporal) Status(ctx context.Context, name string) (*cli.Status, error) {
	c, err := t.dial(ctx, "")
	if err != nil {
		return nil, err
	}
	defer c.Close()
	theirs, s, err := coordinating(ctx, c, name)
	if err != nil {
		return nil, err
	}
	if s.Study, s.Running, s.Workers = name, theirs != nil, []string{}; s.Running {
		s.Workers, err = workers(ctx, c, theirs.queue())
	}
	return s, err
}
