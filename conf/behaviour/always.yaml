# One action wherever it is legal; elsewhere uniform.
name: always
_target_: mcexp.policies.fixed.always
action: ??? # its name or index
