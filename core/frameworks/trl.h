#pragma once

#include "core/frameworks/packages.h"

// What changed between releases of TRL. Each fact is the range of releases for which its comment is true.
namespace headroom::trl {

inline constexpr Since<Package::Trl> since;
inline constexpr ReleaseRange always{Package::Trl};

// DPOTrainer always uses add_fused_lm_head, and never makes whole logits.
inline constexpr auto fusedDpoLoss = since(1, 15);
inline constexpr auto conversationalPairs = since(0, 12); // preference trainers apply the chat template themselves
inline constexpr auto ignoresPrecomputed =
    since(0, 9).before(0, 10); // DPOTrainer ignores precomputed log-probabilities
// A bundle that pins one of these may be run on that series instead, so its script checks the installed version.
inline constexpr auto nearIgnoresPrecomputed = always.before(0, 12);
inline constexpr auto importsRich = always.before(0, 12); // it imports rich without requiring it
inline constexpr auto packsWithLengths = since(0, 20); // pack_dataset has "bfd", and gives the samples' lengths
// get_training_chat_template takes require_prefix_preservation.
inline constexpr auto trainingChatTemplates = since(1, 20);
inline constexpr auto bf16ByDefault = since(0, 19); // its configs turn bf16 on
inline constexpr auto checkpointsByDefault = since(0, 22); // its configs turn checkpointing on

} // namespace headroom::trl
