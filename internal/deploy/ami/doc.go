// Package ami finds the AMI that a name, a tag or a parameter stands for.
//
// It may import only cloud and orchestrator.
package ami
