package workflows

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/signalbox-mcp/signalbox/activities"
	"github.com/signalbox-mcp/signalbox/models"
)

// rollOverAfter is the history length at which a workflow continues as new. It bounds the cost of a replay.
const rollOverAfter = 2500

// flow is what the long-lived workflows share: one writer at a time, signals
// handled in order, a projection that catches up, and a clean way out.
type flow struct {
	// life outlasts a cancellation, which is itself a change to record.
	life    workflow.Context
	lock    workflow.Mutex
	signals workflow.Selector
	// background counts the coroutines that must finish before the workflow may.
	background int
	leaving    bool
	// stale is set while the projection is behind.
	stale bool
	// refuse records a signal that changed nothing, and repair writes the whole projection.
	refuse func(models.RefusedSignal)
	repair func(workflow.Context) error
}

func newFlow(ctx workflow.Context, refuse func(models.RefusedSignal), repair func(workflow.Context) error) *flow {
	life, _ := workflow.NewDisconnectedContext(ctx)
	f := &flow{life: life, lock: workflow.NewMutex(life), signals: workflow.NewSelector(life), refuse: refuse, repair: repair}
	onSignal(f, RepairSignal, "Write the projection again. No payload.", func(struct{}) (string, error) {
		f.project(f.repair(f.life))
		return "", nil
	})
	return f
}

// exclusively keeps other changes out while change waits for an activity.
func (f *flow) exclusively(ctx workflow.Context, change func() error) error {
	if err := f.lock.Lock(ctx); err != nil {
		return err
	}
	defer f.lock.Unlock()
	return change()
}

// project notes how a write of the projection went. History is the truth, so a failure fails no call.
func (f *flow) project(err error) {
	if f.stale = err != nil; f.stale {
		workflow.GetLogger(f.life).Warn("The projection is behind", "error", err)
	}
}

// spawn runs a coroutine that the workflow waits for before it ends.
func (f *flow) spawn(ctx workflow.Context, run func(workflow.Context)) {
	f.background++
	workflow.Go(ctx, func(ctx workflow.Context) {
		defer func() { f.background-- }()
		run(ctx)
	})
}

// onSignal handles a signal's JSON payload under the lock. handle also returns the ID of the call, if it has one.
func onSignal[T any](f *flow, name, description string, handle func(T) (string, error)) {
	channel := workflow.GetSignalChannelWithOptions(f.life, name, workflow.SignalChannelOptions{Description: description})
	f.signals.AddReceive(channel, func(c workflow.ReceiveChannel, _ bool) {
		var raw json.RawMessage
		if !c.ReceiveAsync(&raw) {
			f.refuse(models.RefusedSignal{Signal: name, Refusal: *badPayload(errors.New("it is not JSON"), description)})
			return
		}
		callID := ""
		err := f.exclusively(f.life, func() (err error) {
			var payload T
			decoder := json.NewDecoder(bytes.NewReader(raw))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(&payload); err != nil && len(raw) > 0 {
				return badPayload(err, description)
			}
			callID, err = handle(payload)
			return err
		})
		if err != nil {
			refusal, ok := errors.AsType[*models.Refusal](activities.Unpack(err))
			if !ok {
				refusal = models.Refuse(models.InternalError, "%s", err).Try("Send the signal again.")
			}
			f.refuse(models.RefusedSignal{Signal: name, CallID: callID, Refusal: *refusal})
		}
	})
}

func badPayload(err error, description string) *models.Refusal {
	return models.Refuse(models.InvalidArguments, "the payload is not valid: %s", models.Clip(err.Error(), 200)).Try("%s", description)
}

// onUpdate registers an update. admit refuses it before it leaves any history; as the
// state may change before the handler has the lock, the handler must check again.
func onUpdate[In, Out any](f *flow, name string, admit func(In) error, handle func(workflow.Context, In) (Out, error)) error {
	handler := func(ctx workflow.Context, in In) (Out, error) {
		ctx, _ = workflow.NewDisconnectedContext(ctx)
		out, err := handle(ctx, in)
		return out, activities.Carry(err)
	}
	validator := func(in In) error {
		switch {
		case f.leaving:
			return errRollingOver()
		case f.lock.IsLocked() || f.inFirstTask():
			return nil
		}
		return activities.Carry(admit(in))
	}
	return workflow.SetUpdateHandlerWithOptions(f.life, name, handler, workflow.UpdateHandlerOptions{Validator: validator})
}

// inFirstTask reports whether history holds no more than the start and the present task. An update that overtakes
// a child's first task takes its place, and Temporal discards a task that only refuses: the child would never run.
func (f *flow) inFirstTask() bool { return workflow.GetInfo(f.life).GetCurrentHistoryLength() <= 3 }

// catchUpEvery is how often a stale projection is written again.
const catchUpEvery = 5 * time.Second

// wait handles what is due, or blocks until something is, until wake, or until the deadline if there is one.
func (f *flow) wait(deadline time.Time, wake func() bool) error {
	if f.signals.HasPending() {
		f.signals.Select(f.life)
		return nil
	}
	wasStale, now := f.stale, workflow.Now(f.life)
	if retry := now.Add(catchUpEvery); wasStale && (deadline.IsZero() || retry.Before(deadline)) {
		deadline = retry
	}
	woken := func() bool { return wake() || f.signals.HasPending() || f.stale != wasStale }
	if deadline.IsZero() {
		return workflow.Await(f.life, woken)
	}
	if early, err := workflow.AwaitWithTimeout(f.life, max(deadline.Sub(now), time.Millisecond), woken); early || !f.stale {
		return err
	}
	return f.exclusively(f.life, func() error {
		f.project(f.repair(f.life))
		return nil
	})
}

func (f *flow) historyIsLong() bool {
	info := workflow.GetInfo(f.life)
	return info.GetContinueAsNewSuggested() || info.GetCurrentHistoryLength() > rollOverAfter
}

// leave turns new updates away, then waits until all is handled and projected.
func (f *flow) leave() error {
	f.leaving = true
	settled := func() bool {
		return workflow.AllHandlersFinished(f.life) && f.background == 0 && !f.stale && !f.signals.HasPending()
	}
	for !settled() {
		if err := f.wait(time.Time{}, settled); err != nil {
			return err
		}
	}
	return nil
}

// linger blocks an update until done, for at most patience. It never holds up the workflow's exit.
func (f *flow) linger(ctx workflow.Context, patience time.Duration, done func() bool) error {
	over := func() bool { return !f.lock.IsLocked() && (f.leaving || done()) }
	if patience <= 0 || over() {
		return nil
	}
	_, err := workflow.AwaitWithTimeout(ctx, patience, over)
	return err
}
