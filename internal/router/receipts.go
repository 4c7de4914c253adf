package router

import "github.com/signalbox-mcp/signalbox/models"

// unverified is the activation status of skills that no receipt has shown to be loaded.
const unverified = "intended-unverified"

// spendReceipt checks an event's activation_receipt_ref before the event is sent.
func (c *call) spendReceipt(_ models.Run, _ string, args models.EventArgs) error {
	if args.ActivationReceiptRef == "" {
		return nil
	}
	return models.Refuse(models.InvalidArguments, "activation_receipt_ref is not a receipt of this phase").
		Try("record_work_event without activation_receipt_ref")
}

// activation tells which skills were seen to load during a phase, and the status that follows.
func (c *call) activation(*models.Phase) (actual []string, status string) { return nil, unverified }
