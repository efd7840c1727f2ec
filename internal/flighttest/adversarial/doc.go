// Package adversarial holds only tests. They play a confused, injected or hostile model against the whole of mavgate,
// on both personalities of the simulator, and demand of each refusal its rule and that no frame reached the vehicle.
package adversarial
