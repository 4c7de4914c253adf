package workflows

import "testing"

func TestASummaryLeavesMarkdownNothingToRender(t *testing.T) {
	for objective, want := range map[string]string{
		"Fix the built-in check, then\r\nship it.": "Fix the built-in check, then ship it.",
		"修正頁尾的連結，然後更新文件":                           "修正頁尾的連結，然後更新文件",
		"See http://example.test, not www.b.test":  "See `http://example.test,` not `www.b.test`",
		"# Drop --force from user_id, a--b or 1/2": "`#` Drop `--force` from `user_id,` `a--b` or `1/2`",
		"1. Show ![a](b) <i> &lt; $x$ so...":       "`1.` Show `![a](b)` `<i>` `&lt;` `$x$` `so...`",
		"- Call `f` or ``<i>":                      "`-` Call `` `f` `` or ``` ``<i> ```",
		"Turn \u202eround\x1b":                     "Turn `\ufffdround\ufffd`",
	} {
		if got := Summary(objective); got != want {
			t.Errorf("%q became %q, want %q", objective, got, want)
		}
	}
}
