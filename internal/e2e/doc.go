// Package e2e tests the built product from outside: on this machine, in its image and under a
// workflow runner, with the real agent CLI and real git against fakes of GitHub and the model.
//
// Tests that run the product skip under -short. Most need root, and many need what .ci/run installs.
// A build with -race has none of these tests: the product runs in other processes, so the detector would only slow the fakes.
package e2e
