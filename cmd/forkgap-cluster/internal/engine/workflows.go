package engine

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// The names of workflows, activities and queries.
const (
	jobName   = "forkgap.job"
	partName  = "forkgap.part"
	studyName = "forkgap.study"

	accountsName = "forkgap.accounts"
)

type (
	request struct {
		Job       parcel
		Home      string // The worker to try first.
		Heartbeat time.Duration
	}
	reply struct {
		Answer parcel
		Worker string
	}
)

const (
	// attempts is how often a job may lose its worker. Work that fails is an answer,
	// and uses up none.
	attempts = 8

	// A worker's own watchdog bounds each call, so only a silence ends a job.
	forever = 365 * 24 * time.Hour
)

func homeQueue(queue, worker string) string { return queue + "/" + worker }

func jobWorkflow(ctx workflow.Context, r request) (done reply, err error) {
	opt := workflow.ActivityOptions{StartToCloseTimeout: forever, HeartbeatTimeout: r.Heartbeat, DisableEagerExecution: true}
	if r.Home != "" {
		at := opt
		at.TaskQueue, at.ScheduleToStartTimeout, at.RetryPolicy = homeQueue(workflow.GetInfo(ctx).TaskQueueName, r.Home), r.Heartbeat, &temporal.RetryPolicy{MaximumAttempts: 1}
		if err := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, at), jobName, r.Job).Get(ctx, &done); err == nil {
			return done, nil
		}
	}
	opt.RetryPolicy = &temporal.RetryPolicy{MaximumAttempts: attempts, MaximumInterval: 10 * time.Second}
	err = workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, opt), jobName, r.Job).Get(ctx, &done)
	return done, err
}

// partWorkflow only holds its input, in its history.
func partWorkflow(workflow.Context, []byte) error { return nil }

// studyWorkflow lasts as long as its coordinator is heard from. It runs in that process,
// and so its queries reach the coordinator.
func (c *coordinator) studyWorkflow(ctx workflow.Context, _ charter, heartbeat time.Duration) error {
	if err := workflow.SetQueryHandler(ctx, accountsName, c.answer); err != nil {
		return err
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: forever, HeartbeatTimeout: heartbeat, ScheduleToStartTimeout: heartbeat, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	return workflow.ExecuteActivity(ctx, studyName).Get(ctx, nil)
}
