// Package assessments owns health assessments. It starts a plan-only run for each, and judges its plan.
package assessments
