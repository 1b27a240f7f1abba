// Package handler is what the families of commands share: kinds of argument, shapes of reply, and steps that change keys.
package handler
