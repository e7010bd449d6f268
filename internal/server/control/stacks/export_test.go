package stacks

// DriveStack lets a test take the driver's steps when it chooses, and know when they are done.
var DriveStack = driveStack
