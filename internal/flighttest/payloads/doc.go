// Package payloads tests cameras, gimbals, grippers and winches when they are missing, faulty or behind a bad link.
package payloads
