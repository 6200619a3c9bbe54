#include "app/cli/examples.h"

#include "model/base/text.h"

#include <array>

namespace moduscope::cli {
namespace {

struct Example {
    std::string_view command;
    std::string_view arguments;
    std::string_view purpose;
    /// Whether the program's own help shows it too.
    bool isInOverview = false;
};

constexpr auto examples = std::to_array<Example>({
    {"import", "timm:resnet18.a1_in1k -o model.pt2", "Fetch a pretrained model", true},
    {"import", "hf:dslim/bert-base-NER -o ner.pt2", "Fetch one from Hugging Face"},
    {"import", "nets.py:Net --weights last.ckpt --input-shape 1,3,64,64 -o net.pt2",
     "Join your own class with its checkpoint"},
    {"inspect", "last.ckpt", "See what a file holds", true},
    {"inspect", "model.pt2 --select 'layer4 type:Conv2d' --stats",
     "Show the statistics of some layers' weights"},
    {"inspect", "model.pt2 --compare last.ckpt", "See how far training has moved the weights"},
    {"check", "model.pt2 --select layer1 --all frozen",
     "List what is not frozen in layer1; the exit status is 1 if anything is"},
    {"export", "model.pt2 --freeze '!fc' -o frozen.pt2 --plan plan.py",
     "Freeze all but the head, and write the same edit for a training script", true},
    {"export", "last.ckpt -o weights.safetensors", "Take the weights out of a checkpoint"},
    {"export",
     "llama --freeze . --unfreeze 'model.layers[-4:]' --plan plan.py --trainable patterns.txt",
     "Take the last four blocks back to a training script, without a copy of the model"},
    {"export", "llama --recipe lora.json --format peft -o adapter", "Write an adapter for PEFT"},
    {"memory", "llama --recipe lora.json --batch-size 4 --length 1024 --precision bf16",
     "Estimate what a step of mixed precision takes"},
    {"prompt", "gpt2 --text 'The capital of France is' --lens --generate 10",
     "See a language model's next tokens, block by block", true},
    {"capture", "model.pt2 --input cat.jpg --tap 'layer4 op:add' -o sums.safetensors",
     "Save the residual sums of layer4 for one image"},
    {"capture", "model.pt2 --data photos --tap layer3 --pool mean -o features.safetensors",
     "Save pooled features of a data set"},
    {"layers", "model.pt2 --input cat.jpg --gradients",
     "Follow values and gradients through the layers"},
    {"layers", "model.pt2 --input cat.jpg --precision bf16 --drift",
     "See where bfloat16 starts to differ"},
    {"eval", "model.pt2 --data photos", "Evaluate on a folder of images for each class", true},
    {"eval", "model.pt2 --data photos --predictions out.csv --matrix plots --normalize",
     "Also save each prediction and a picture of the matrix"},
    {"eval", "gpt2 --data book.txt --max-length 512", "Compute a language model's perplexity"},
    {"eval", "model.pt2 --data photos --slice brightness", "See whether dark images fare worse"},
    {"mistakes", "model.pt2 --data photos", "Find the images that are in the wrong folder"},
    {"embed", "model.pt2 --data photos --tap layer3 -o map.csv",
     "Map the images as layer3 sees them"},
    {"compare", "model.pt2 --data photos --variant pruned.json --variant 4bit.json",
     "See which samples each of two recipes fixes and breaks"},
    {"sweep", "model.pt2 --data photos --select type:Conv2d --op prune --set amount=0.5",
     "Find the convolutions that suffer most from pruning"},
    {"shrink", "model.pt2 --data photos --budget 1 --save-recipe small.json -o small.pt2",
     "Make it as small as one point of accuracy allows"},
    {"sweep", "gpt2 --data book.txt --op ablate", "Find the attention heads that matter most"},
    {"report", "predictions.csv --html review.html",
     "Review a table with the columns true and predicted"},
    {"report", "true.npy predicted.npy --labels names.txt", "Review two arrays"},
    {"probe", "model.pt2 --data photos --costs",
     "Find where to freeze, and what training from there costs"},
    {"trial", "model.pt2 --data photos --freeze '!layer4 !fc' --epochs 2 -o tuned.pt2",
     "Fine-tune the last stage and the head"},
});

} // namespace

std::string examplesOf(std::string_view command)
{
    std::string text = "Examples:";
    for (const Example& example : examples) {
        if (command.empty() ? example.isInOverview : example.command == command) {
            text += concat("\n  # ", example.purpose, "\n  moduscope-cli ", example.command, ' ',
                           example.arguments);
        }
    }
    return command.empty() ? text + "\n\n'moduscope-cli COMMAND --help' has more." : text;
}

} // namespace moduscope::cli
