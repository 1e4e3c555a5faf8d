//! One Stillframe session as a state machine.
