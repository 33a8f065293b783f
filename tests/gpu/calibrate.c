/* `osscand calibrate --device`, for a machine that has none of osscand's libraries. The assembler
 * finds the kernels in the current folder. */
#include "candidate/model/calibrate_device.h"

__asm__(".pushsection .rodata\n.globl CALIBRATION_PTX\n"
        "CALIBRATION_PTX: .incbin \"calibrate.ptx\"\n.byte 0\n.popsection");

int main(void) {
    const DeviceFailure failure = calibrate_device(stdout);
    fputs(failure.text, stderr);
    return *failure.text != 0;
}
