#include "model/graph/traits.h"

#include "model/base/text.h"

#include <algorithm>
#include <fnmatch.h>
#include <map>

namespace moduscope {

namespace {

const std::map<Trait, Strings>& operatorPatterns()
{
    const auto words = [](std::string_view text) { return split(text, ' '); };
    static const std::map<Trait, Strings> table = {
        {Trait::Reshape,
         words("view _unsafe_view view_as reshape reshape_as flatten unflatten ravel squeeze "
               "unsqueeze permute transpose swapaxes movedim moveaxis t mT numpy_T expand "
               "expand_as contiguous alias detach lift_fresh_copy lift_fresh")},
        {Trait::PassesThrough,
         words("to type_as contiguous alias dropout feature_dropout alpha_dropout")},
        {Trait::HiddenAlias, words("einsum atleast_* broadcast_tensors meshgrid")},
        {Trait::Copy, words("clone to detach")},
        {Trait::ReadsLayout, words("as_strided*")},
        {Trait::Assertion, words("_assert*")},
        {Trait::Random,
         words("bernoulli rand rand_like randn randn_like randint normal multinomial randperm "
               "uniform")},
        {Trait::Dropout, words("*dropout*")},
        {Trait::Convolution, words("*conv*")},
        {Trait::TransposedConvolution, words("conv_transpose*")},
        {Trait::Linear, words("linear")},
        {Trait::MatrixProduct, words("matmul mm bmm")},
        {Trait::Embedding, words("embedding*")},
        {Trait::Attention, words("scaled_dot_product_attention")},
        {Trait::Recurrent, words("lstm gru rnn_* mkldnn_rnn_layer")},
        {Trait::RecurrentLayers, words("lstm gru rnn_tanh rnn_relu")},
        {Trait::BatchNorm, words("*batch_norm*")},
        {Trait::LayerNorm, words("layer_norm")},
        {Trait::Normalisation,
         words("*batch_norm* *layer_norm *group_norm instance_norm rms_norm")},
        {Trait::Activation,
         words("relu relu6 leaky_relu rrelu prelu elu selu celu gelu silu mish tanh sigmoid "
               "hardswish hardtanh hardsigmoid softplus")},
        {Trait::Elementwise,
         words("add sub rsub mul div neg abs pow square exp log1p erf sqrt clip clamp clamp_min "
               "clamp_max where gt le maximum minimum clone copy to view")},
        {Trait::Tokenwise,
         words("linear gelu relu silu tanh sigmoid fake_quantize_per_tensor_affine")},
        {Trait::Rounds, words("fake_quantize_per_tensor_affine")},
        {Trait::Featurewise,
         words("layer_norm rms_norm mean var rsqrt matmul type_as _to_copy log_softmax")},
        {Trait::Regroups, words("view _unsafe_view reshape contiguous alias slice")},
        {Trait::Softmax, words("softmax _softmax _safe_softmax")},
        {Trait::Squashing,
         words("sigmoid hardsigmoid special_expit softmax _softmax special_softmax")},
        {Trait::LogSquashing, words("*log_softmax log_sigmoid*")},
        {Trait::NonNegative, words("relu relu6 softplus abs square sqrt reciprocal")},
        {Trait::Clamp, words("clamp* clip")},
        {Trait::Selects,
         words("select slice narrow index index_select gather split split_with_sizes chunk unbind "
               "flip clone copy _to_copy float mean amax max clamp clip clamp_min clamp_max "
               "nan_to_num interpolate upsample_* *pool*")},
        {Trait::Combines, words("add sub rsub mul div sum neg cat concat stack")},
        {Trait::MixesChannels, words("linear addmm mm bmm matmul einsum *conv*")},
        {Trait::Fills, words("*fill* *full* where scalar_tensor")},
        {Trait::MakesMask, words("*fill* *full* where scalar_tensor triu")},
        {Trait::KeepsMask, words("add to slice clone baddbmm")},
        {Trait::NeedsOneType,
         words("linear bilinear addmm baddbmm einsum scaled_dot_product_attention prelu lstm gru "
               "rnn_tanh rnn_relu lstm_cell gru_cell grid_sampler *_norm *conv*")},
        {Trait::FollowsFirstType,
         words("matmul mm bmm lerp index_put* index_add* scatter* masked_scatter*")},
        {Trait::TakesHostNumbers,
         words("add sub rsub mul div true_divide floor_divide remainder pow eq ne lt le gt ge neg "
               "abs "
               "sqrt rsqrt exp log reciprocal masked_fill fill item _local_scalar_dense Int Float "
               "Bool "
               "*Implicit lift_fresh lift_fresh_copy detach clone alias")},
        {Trait::OnlyQueues,
         words("size sym_size dim add sub rsub mul div neg abs pow square sqrt rsqrt exp erf eq ne "
               "lt le "
               "gt ge clamp* where masked_fill sum mean var amax cat stack select slice narrow "
               "split* "
               "chunk unbind roll flip repeat pad constant_pad_nd gather index_select embedding to "
               "_to_copy clone copy arange zeros* ones* full* *softmax *pool?d* upsample_* addmm "
               "baddbmm "
               "einsum _assert_scalar sym_constrain_range*")},
    };
    return table;
}

bool matchesAny(const Strings& patterns, const std::string& name)
{
    return std::ranges::any_of(patterns, [&](const std::string& pattern) {
        return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
    });
}

} // namespace

std::string_view plainName(std::string_view op)
{
    if (constexpr std::string_view space = "aten::"; op.starts_with(space))
        op.remove_prefix(space.size());
    if (op.ends_with('_') && !op.ends_with("__"))
        op.remove_suffix(1);
    return op;
}

bool hasTrait(std::string_view op, Trait trait)
{
    return matchesAny(operatorPatterns().at(trait), std::string(plainName(op)));
}

ChannelRule channelRuleOf(std::string_view op)
{
    using enum ChannelRule;
    static const std::vector<std::pair<ChannelRule, const char*>> rules = {
        {Passes, "to _to_copy type_as contiguous clone alias detach lift_fresh* *dropout *s_like"},
        {Permutes, "permute transpose swapaxes movedim moveaxis t mT numpy_T"},
        {Reshapes,
         "view _unsafe_view view_as reshape reshape_as flatten unflatten squeeze unsqueeze"},
        {Expands, "expand expand_as"},
        {Convolves, "conv?d conv_transpose?d convolution _convolution"},
        {Linear, "linear"},
        {Multiplies, "matmul mm bmm addmm"},
        {PerChannel, "*batch_norm* instance_norm prelu"},
        {GroupNorm, "*group_norm"},
        {LayerNorm, "layer_norm native_layer_norm rms_norm"},
        {Spatial, "*pool?d *pool?d_with_indices upsample_* _upsample_* __interpolate"},
        {Pads, "pad constant_pad_nd *_pad?d"},
        {AlongAxes, "mean sum amax amin max min var std any *softmax select unbind flip cumsum"},
        {AlongLaterAxes, "roll linalg_vector_norm norm"},
        {Joins, "cat concat concatenate"},
        {Stacks, "stack"},
        {Slices, "slice"},
        {Splits, "split split_with_sizes chunk"},
        {LooksUp, "embedding index"},
        {Attends, "scaled_dot_product_attention"},
        {Pointwise,
         "rsqrt reciprocal log masked_fill addcmul lerp eq ne lt ge logical_not full_like"},
    };
    static const auto splitRules = [] {
        std::vector<std::pair<ChannelRule, Strings>> all;
        all.reserve(rules.size());
        for (const auto& [rule, patterns] : rules)
            all.emplace_back(rule, split(patterns, ' '));
        return all;
    }();
    const std::string name(plainName(op));
    for (const auto& [rule, patterns] : splitRules) {
        if (matchesAny(patterns, name))
            return rule;
    }
    return hasTrait(op, Trait::Activation) || hasTrait(op, Trait::Elementwise) ? Pointwise
                                                                               : Unknown;
}

} // namespace moduscope
