package control

// Sweep lets a test do that chore without the queue.
var Sweep = sweep
