package ledger

import (
	"context"
	"fmt"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

const monthLayout = "2006-01"

func startAnew(month string) string {
	return "to start the month's count from zero, delete the label " + state.LedgerLabelOf(month)
}

// withRemedy says how to go on if the month's issue is gone.
func withRemedy(err error, month string) error {
	if github.IsGone(err) {
		return fmt.Errorf("%w; %s", err, startAnew(month))
	}
	return err
}

// IsLedger holds for a month's issue, and for any that poses as one.
func IsLedger(issue github.Issue) bool {
	return issue.Labels.Has(state.LedgerLabel) || storedIn(issue).Month != ""
}

// issueOf fails, with github.IsNotFound, for a month without a ledger. Only write access can make or change a label's description,
// so nobody else can hide the ledger or offer another, and it stays the same when our login changes.
func issueOf(ctx context.Context, api Reader, month string) (int, error) {
	description, err := api.LabelDescription(ctx, state.LedgerLabelOf(month))
	if err != nil {
		return 0, err
	}
	return numberIn(description, month)
}

func numberIn(description, month string) (number int, err error) {
	if _, err := fmt.Sscanf(description, "#%d", &number); err != nil || number < 1 {
		return 0, fmt.Errorf("the description of the label %s is malformed: it must start with the number of the month's ledger, such as #12; %s",
			state.LedgerLabelOf(month), startAnew(month))
	}
	return number, nil
}

// begin opens the month's issue. If another job was quicker, it returns that job's issue.
func begin(ctx context.Context, api GitHub, month, body string) (number int, err error) {
	made, err := api.CreateIssue(ctx, titleStart+month, body, state.LedgerLabel)
	if err != nil {
		return 0, err
	}
	description := fmt.Sprintf("#%d is the ledger of spend. Deleting this label starts the month's count from zero.", made.Number)
	if description, err = api.DefineLabel(ctx, state.LedgerLabelOf(month), description); err == nil {
		number, err = numberIn(description, month)
	}
	if number != made.Number {
		_ = api.CloseIssue(ctx, made.Number, github.NotPlanned) // Left open, it is only untidy.
	}
	return number, err
}
