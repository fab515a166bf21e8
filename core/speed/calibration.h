#pragma once

#include "core/speed/speed.h"

namespace headroom {

// The step-time model's fitted constants. tests/bench/fit fits them to the measured runs; docs/speed.md has the
// register. Every other figure of the model is counted from the frameworks' code or taken from a published benchmark.
struct Calibration {
    double matmulShare = 0.829; // of the best rate that a benchmark gets from the GPU, in a real model
    double lowPowerShare = 0.793; // what is left of that once a slot-powered card has warmed up
    double bandwidthShare = 0.654; // of the memory's peak, in element-wise kernels
    double scoreBandwidthShare = 0.78; // the same over eager attention's score matrices
    double flashShare = 0.869; // of the matmul rate, for FlashAttention on the GPU that it was written for
    double portedFlashShare = 0.385; // for FlashAttention 2 on Hopper and later
    double efficientShare = 0.337; // for the memory-efficient kernel
    double dequantiseBytes = 3.8; // the cost of unpacking a 4-bit weight, as bytes of element-wise traffic
    double launchSeconds = 1.73e-5; // Python's time for one operation
    double zeroHookSeconds = 0.000274; // ZeRO-3's, to gather or release one module
    double zeroRankSeconds = 7.15e-6; // ZeRO-3's, for each rank's piece of each tensor
    double stepSeconds = 0.0175; // the loop's own: data, logging, the schedule
    double peerShare = 0.484; // of the host-to-GPU rate, for NCCL over PCIe
    double hostPathShare = 0.288; // the same without peer access
    double torchOverlap = 0.735; // the share of a transfer that DDP and FSDP hide, given compute to hide it behind
    double zeroOverlap = 0.422; // the same for DeepSpeed
    double nodeAdamRate = 1.78e9; // parameters a second at which CPU Adam fills a PCIe 4 host's memory bandwidth
    double torchAdamShare = 0.247; // of CPU Adam's rate, for torch's unfused AdamW
};

Speed estimateSpeed(const Run& run, const Calibration& calibration);

} // namespace headroom
