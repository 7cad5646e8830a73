# Blackjack: stick on 20 or 21, otherwise hit.
name: stick_20
_target_: mcexp.policies.fixed.stick_20
