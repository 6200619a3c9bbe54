// Writes into the working folder what only the C++ API of PyTorch can, for tests/python to open.

#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/linear.h>
#include <torch/serialize.h>

#include <fstream>

int main()
{
    torch::nn::Linear linear(3, 2);
    linear->bias.set_requires_grad(false);
    torch::save(torch::nn::Sequential(linear, torch::nn::BatchNorm1d(2)), "module.pt");
    torch::save(torch::arange(3), "tensor.pt");
    const std::vector<char> pickled = torch::pickle_save(torch::arange(3));
    std::ofstream("pickled.pt", std::ios::binary).write(pickled.data(), std::ssize(pickled));
}
