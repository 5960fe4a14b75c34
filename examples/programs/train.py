"""Fits a linear model by full-batch gradient descent, and uploads its data set again in every epoch.

    copycost advise -- python train.py
"""

import torch

SAMPLES, FEATURES, EPOCHS = 1 << 18, 1 << 10, 12


def main() -> None:
    torch.manual_seed(0)
    inputs = torch.randn(SAMPLES, FEATURES)
    targets = inputs @ torch.randn(FEATURES, 1)
    model = torch.nn.Linear(FEATURES, 1).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.2)
    for epoch in range(1, EPOCHS + 1):
        x = inputs.cuda()
        y = targets.cuda()
        loss = torch.nn.functional.mse_loss(model(x), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if epoch % 4 == 0:
            print(f"epoch {epoch}: loss {loss.item():.4f}")


if __name__ == "__main__":
    main()
