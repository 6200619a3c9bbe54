#pragma once

#include "model/core/network.h"
#include "model/graph/listing.h"
#include "model/transforms/step_check.h"

namespace moduscope {

/// A BatchNorm, and the convolution or linear layer whose output nothing else reads.
struct FoldPair {
    std::string norm;
    std::string layer;
    /// The operators, one of each for every call.
    std::vector<SiteId> normSites;
    std::vector<SiteId> layerSites;
    double epsilon = 0;
    /// The layer keeps its input channels along axis 0.
    bool isTransposed = false;
    /// The module does nothing else, unlike timm's BatchNormAct2d.
    bool isPlain = true;
};

/// Finds what can be folded, by every use that the program makes of the tensors concerned.
class FoldFinder {
public:
    FoldFinder(const Network& network, const StepCheck& check);

    /// The modules that run a batch normalisation.
    Strings norms() const;
    /// Throws Error with the reason why it cannot be folded.
    FoldPair pairOf(const std::string& norm) const;

private:
    /// The module that computes its input; empty if there is none.
    std::string feederOf(const std::string& norm) const;
    void requireOnlyReaders(const std::string& module, const std::vector<SiteId>& readers) const;
    void requireFittingLayer(const FoldPair& pair) const;

    const Network& m_network;
    const Listing& m_listing;
    const StepCheck& m_check;
    /// The batch_norm operators, by module.
    std::map<std::string, std::vector<SiteId>> m_norms;
    /// By operator, those whose results it reads.
    std::multimap<SiteId, SiteId> m_feeders;
    /// By tensor name.
    std::multimap<std::string, SiteId> m_readers;
};

} // namespace moduscope
