// Added to each package of the tree. A panic leaves no time to write, so all is written as it happens;
// managed/notes.py reads it. Every name starts with _wb, so that none meets one of the package's own.
package agent

import (
	_wbBytes "bytes"
	_wbBinary "encoding/binary"
	_wbFmt "fmt"
	_wbOS "os"
	_wbReflect "reflect"
	_wbRuntime "runtime"
	_wbAtomic "sync/atomic"
	_wbSyscall "syscall"
	_wbTime "time"
)

const (
	_wbSlotBits   = 14
	_wbAllHits    = 200 // of a site; after these, only each power of two is written
	_wbText       = 240
	_wbWantProbes = 4
)

var (
	_wbSlots [1 << _wbSlotBits]struct{ edge, count uint32 }
	_wbHits  [512]uint32
)
var _wbNotes, _wbProbing = _wbStart()

func _wbStart() (int, bool) {
	folder, request := _wbOS.Getenv("WB_FOLDER"), make([]byte, 8)
	shared, err := _wbSyscall.Open(folder+"/shared", _wbSyscall.O_RDONLY|_wbSyscall.O_CLOEXEC, 0)
	if folder == "" || err != nil {
		return -1, false
	}
	_wbSyscall.Read(shared, request)
	notes, _ := _wbSyscall.Open(folder+"/notes", _wbSyscall.O_WRONLY|_wbSyscall.O_APPEND|_wbSyscall.O_CLOEXEC, 0)
	go _wbWatch(_wbTime.Duration(_wbBinary.LittleEndian.Uint32(request[4:])) * _wbTime.Millisecond)
	return notes, request[0]&_wbWantProbes != 0
}

// It counts the processor's time, so that a busy machine is not a hang, and gives a blocked program longer.
func _wbWatch(limit _wbTime.Duration) {
	var used _wbSyscall.Rusage
	for end := _wbTime.Now().Add(limit + 2*_wbTime.Second); _wbTime.Now().Before(end); {
		_wbSyscall.Getrusage(_wbSyscall.RUSAGE_SELF, &used)
		left := limit - _wbTime.Duration(used.Utime.Nano()+used.Stime.Nano())
		if left <= 0 {
			break
		}
		_wbTime.Sleep(left/2 + _wbTime.Millisecond)
	}
	stacks := make([]byte, 1<<16)
	stacks = stacks[:_wbRuntime.Stack(stacks, true)]
	others := stacks[_wbBytes.Index(stacks, []byte("\n\n")):]
	_wbSyscall.Write(2, []byte("\nfatal error: WorkbenchTimeout"+string(others)))
	_wbSyscall.Exit(2)
}

func _wbEdge(edge uint32) {
	for at, tries := edge*2654435761>>(32-_wbSlotBits), 0; tries < 32; at, tries = (at+1)%(1<<_wbSlotBits), tries+1 {
		if slot := &_wbSlots[at]; slot.edge == edge || slot.edge == 0 {
			slot.edge, slot.count = edge, slot.count+1
			if count := slot.count; count&(count-1) == 0 {
				_wbSyscall.Write(_wbNotes, []byte(_wbFmt.Sprintf("E %d %d\n", edge, count)))
			}
			return
		}
	}
}

func _wbProbe(site int, reads ...func() interface{}) {
	if hit := _wbAtomic.AddUint32(&_wbHits[site], 1); hit <= _wbAllHits || hit&(hit-1) == 0 {
		line := _wbFmt.Sprintf("V [%d,%d", site, hit)
		for _, read := range reads {
			line += "," + _wbRead(read)
		}
		_wbSyscall.Write(_wbNotes, []byte(line+"]\n"))
	}
}

func _wbRead(read func() interface{}) (row string) {
	defer func() {
		if recover() != nil {
			row = "null"
		}
	}()
	kind, number, text := _wbValue(_wbReflect.ValueOf(read()))
	quoted := []byte{}
	for at, letter := range text {
		if at < _wbText && letter < 1<<16 {
			quoted = append(quoted, _wbFmt.Sprintf(`\u%04x`, letter)...)
		}
	}
	return _wbFmt.Sprintf(`["%s",%d,"%s"]`, kind, number, quoted)
}

func _wbValue(value _wbReflect.Value) (string, int64, string) {
	switch kind := value.Kind(); {
	case kind == _wbReflect.Invalid, kind == _wbReflect.Ptr && value.IsNil(), kind == _wbReflect.Map && value.IsNil():
		return "null", 0, "nil"
	case kind == _wbReflect.Bool && value.Bool():
		return "bool", 1, "true"
	case kind == _wbReflect.Bool:
		return "bool", 0, "false"
	case kind <= _wbReflect.Int64:
		return "int", value.Int(), ""
	case kind <= _wbReflect.Uintptr && value.Uint() >= 1<<63:
		return "int", 1<<63 - 1, ""
	case kind <= _wbReflect.Uintptr:
		return "int", int64(value.Uint()), ""
	case kind == _wbReflect.String:
		return "string", int64(value.Len()), value.String()
	case kind == _wbReflect.Slice, kind == _wbReflect.Array, kind == _wbReflect.Map:
		return "sized", int64(value.Len()), value.Type().String()
	}
	return "object", 0, value.Type().String()
}
