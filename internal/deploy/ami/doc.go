// Package ami finds the AMI that a name, a tag or a parameter stands for.
//
// It may import describe and sets.
package ami
