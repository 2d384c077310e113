// Package simulation tests the freshness promises over weeks of a fake clock, with the default schedule.
//
// The store, the journal, the crawler, the pages, the probe, the build process and the gates are the real ones.
// A fake clock stands still while a child process lives, so the live version is searched in this process.
package simulation
