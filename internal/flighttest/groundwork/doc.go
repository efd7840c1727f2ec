// Package groundwork tests what is done to a parked vehicle: parameters, calibrations and reboots, with what can go wrong in them.
package groundwork
