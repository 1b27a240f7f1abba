//go:build !linux

package main

import (
	"errors"
	"os/exec"
)

var errNotLinux = errors.New("only on Linux can faulty code be kept from the machine's files")

func runConfined([]string) error                    { return errNotLinux }
func confine(string) error                          { return errNotLinux }
func runLimited(*exec.Cmd, limits) (outcome, error) { return outcome{}, errNotLinux }
