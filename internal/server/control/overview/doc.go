// Package overview reads across subjects, for the console and the CLI: what needs attention, summaries of runs, and what a
// pool is doing. It writes nothing.
package overview
