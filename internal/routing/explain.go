package routing

import "github.com/signalbox-mcp/signalbox/internal/profile"

// ExplainProfiles says how every profile rule fares against a request, best-ranked first.
func (r *Router) ExplainProfiles(req Request) ([]profile.Verdict, error) {
	classified, err := r.Classify(req)
	if err != nil {
		return nil, err
	}
	layers, err := profile.Load(r.dir, req.Site.Workspace)
	if err != nil {
		return nil, err
	}
	return layers.Explain(profile.RequestOf(classified.Run)), nil
}
