package cli

import (
	"os"
	"strings"
	"unsafe"
)

// takeOffCommandLine overwrites a secret where it was given as an argument, since every process can read the arguments
// of the others. The strings of os.Args are the very memory that the system shows them.
func takeOffCommandLine(secret *string) {
	*secret = strings.Clone(*secret)
	for _, argument := range os.Args[1:] {
		if *secret == "" || argument != *secret && !strings.HasSuffix(argument, "="+*secret) {
			continue
		}
		shown := unsafe.Slice(unsafe.StringData(argument), len(argument))
		copy(shown[len(argument)-len(*secret):], strings.Repeat("*", len(*secret)))
	}
}
