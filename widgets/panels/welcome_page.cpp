#include "widgets/panels/welcome_page.h"

#include "widgets/common/plain_text.h"
#include "widgets/panels/recent_files.h"

#include <QBoxLayout>
#include <QPushButton>

namespace moduscope {

WelcomePage::WelcomePage(RecentFiles& recent, QWidget* parent)
    : QWidget(parent)
{
    auto* title = new QLabel(tr("Open a PyTorch model"));
    QFont large = font();
    large.setPointSizeF(large.pointSizeF() * 1.8);
    title->setFont(large);
    auto* open = new QPushButton(tr("Open model…"));
    auto* import = new QPushButton(tr("Import by name or class…"));
    connect(import, &QPushButton::clicked, this, &WelcomePage::importRequested);
    auto* predictions = new QPushButton(tr("Review predictions…"));
    predictions->setObjectName("reviewPredictions");
    connect(predictions, &QPushButton::clicked, this, &WelcomePage::predictionsRequested);
    auto* demo = new QPushButton(tr("Try the demo"));
    demo->setObjectName("tryDemo");
    connect(open, &QPushButton::clicked, this, &WelcomePage::openRequested);
    connect(demo, &QPushButton::clicked, this, &WelcomePage::demoRequested);

    auto* buttons = new QHBoxLayout;
    buttons->addStretch();
    buttons->addWidget(open);
    buttons->addWidget(import);
    buttons->addWidget(predictions);
    buttons->addWidget(demo);
    buttons->addStretch();
    auto* layout = new QVBoxLayout(this);
    layout->addStretch(2);
    layout->addWidget(title, 0, Qt::AlignHCenter);
    layout->addWidget(hintLabel(
        tr("Drop a checkpoint, a safetensors file or a Hugging Face folder here to see "
           "its weights,\nor a torch.export (.pt2) or TorchScript file to run it too.\n"
           "A CSV of true and predicted labels, or a pair of .npy files, needs no model.")));
    layout->addLayout(buttons);
    layout->addWidget(recent.createList(), 0, Qt::AlignHCenter);
    layout->addStretch(3);
}

} // namespace moduscope
