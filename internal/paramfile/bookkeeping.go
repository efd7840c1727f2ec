package paramfile

import "regexp"

// Bookkeeping reports whether the firmware keeps a parameter up to date itself. An old value would be wrong in it:
// a changed FORMAT_VERSION wipes every parameter at the next boot, and MIS_TOTAL would cut the stored mission short.
var Bookkeeping = regexp.MustCompile(`^(_HASH_CHECK|FORMAT_VERSION|SYSID_SW_MREV|SYS_NUM_RESETS|STAT_[A-Z_]+|(MIS|CMD|FENCE|RALLY)_TOTAL|CMD_INDEX|` +
	`BARO\d_GND_PRESS|GND_ABS_PRESS\d?|(BARO_)?GND_TEMP|COM_FLIGHT_UUID|LND_FLIGHT_T_(HI|LO)|SYS_PARAM_VER)$`).MatchString
