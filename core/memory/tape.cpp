#include "core/memory/tape.h"

#include <algorithm>
#include <string_view>

namespace headroom {
namespace {

void widen(Widest& widest, double activations, double gradients)
{
    if (activations + gradients > widest.total().count)
        widest = {Bytes{activations}, Bytes{gradients}};
}

} // namespace

Tape::Tape(SavedTensors* listing)
    : m_listing(listing)
{
}

Tensor Tape::input(double elements, Bytes each, bool needsGradient)
{
    return Tensor(newSlot("input", elements, each.count, needsGradient));
}

Tensor Tape::view(const Tensor& base, double elements)
{
    Slot* slot = newSlot(base.m_slot->name, 0, base.m_slot->each, base.needsGradient());
    slot->elements = elements;
    slot->base = base.m_slot;
    ++slot->base->variables;
    if (slot->needsGradient)
        m_nodes[m_nodeCount++] = {{slot->base, nullptr, nullptr, slot}, 0, 0, 0, 0, 0, 0};
    return Tensor(slot);
}

void Tape::keepInForward(const Tensor& tensor)
{
    m_keptInForward.at(m_keptCount++) = tensor;
}

void Tape::dropSave(Slot* slot)
{
    for (; slot; slot = slot->base)
        m_live -= --slot->saves == 0 && slot->variables == 0 ? slot->storage : 0;
}

void Tape::listSaved() const
{
    const auto list = [&](const char* name, double bytes) {
        if (bytes <= 0)
            return;
        const auto same =
            std::ranges::find_if(*m_listing, [&](const auto& entry) { return std::string_view(entry.first) == name; });
        if (same == m_listing->end())
            m_listing->emplace_back(name, Bytes{bytes});
        else
            same->second += Bytes{bytes};
    };
    for (std::size_t index = 0; index < m_slotCount; ++index)
        list(m_slots[index].name, m_slots[index].saves > 0 ? m_slots[index].storage : 0);
    for (std::size_t index = 0; index < m_nodeCount; ++index)
        list(m_nodes[index].operands.back()->name, m_nodes[index].keeps);
}

void Tape::runBackward(const Node& node, Profile& profile)
{
    const Slot& output = *node.operands.back();
    double outputGradient = output.gradient;
    double fresh = 0;
    double added = 0; // to a gradient that is there already, and then dropped
    for (std::size_t index = 0; index < 3 && node.operands[index]; ++index) {
        Slot& input = *node.operands[index];
        if (!input.needsGradient)
            continue;
        const bool passed = (node.passesGradientTo >> index & 1U) != 0 && input.each == output.each;
        const double size = input.elements * input.each;
        if (!input.hasGradient) {
            input.gradient = passed ? std::exchange(outputGradient, 0) : size;
            fresh += passed ? 0 : size;
        } else if (!passed && !output.base) {
            added += size;
        }
        input.hasGradient = true;
    }
    const auto note = [&](double activations, double gradient) {
        widen(profile.piling, activations, m_piled + gradient);
        widen(profile.draining, activations, gradient);
    };
    note(m_live + std::max(node.backwardNeed, fresh + added),
         node.rawGradient > 0 ? node.rawGradient : node.weightGradient);

    m_live += fresh - outputGradient - node.keeps;
    for (std::size_t index = 0; node.saves >> index != 0; ++index) {
        if ((node.saves >> index & 1U) != 0)
            dropSave(node.operands[index]);
    }
    if (node.rawGradient > 0)
        note(m_live + added, node.rawGradient + node.weightGradient);
    m_piled += node.weightGradient;
}

Profile Tape::finish(Tensor output)
{
    Slot* last = output.m_slot;
    output = {};
    const double withCache = m_live;
    m_keptInForward = {};
    Profile profile = m_profile;
    profile.kept = Bytes{m_live};
    profile.keptInForward = Bytes{withCache - m_live};
    if (m_listing)
        listSaved();

    last->hasGradient = true;
    last->gradient = last->elements * last->each;
    m_live += last->gradient;
    while (m_nodeCount > 0)
        runBackward(m_nodes[--m_nodeCount], profile);
    profile.weightGradients = Bytes{m_piled};
    return profile;
}

} // namespace headroom
