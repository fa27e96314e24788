ARG CONDA_IMAGE=condaforge/miniforge3:26.3.2-3
ARG NODE_IMAGE=node:24.19.0-trixie-slim

# The versions of the tools are those that the tests use, from tools/toolchain/src/pins.ts.
FROM ${CONDA_IMAGE} AS tools
# Helm 3 is the one on PATH, as the helm module of kubernetes.core refuses Helm 4. `ansible` brings kubernetes.core.
RUN mamba create --yes --no-pyc --override-channels --channel conda-forge --prefix /opt/tools \
      ansible==13.4.0 \
      ansible-core==2.20.3 \
      ansible-lint==26.3.0 \
      git==2.56.0 \
      go-sops==3.13.1 \
      jmespath==1.1.0 \
      jsonpatch==1.33 \
      kubernetes-helm==3.19.0 \
      kustomize==5.8.1 \
      openssh==10.5p1 \
      python==3.14.8 \
      python-kubernetes==35.0.0 \
      redis-server==8.8.0 \
      tini==0.19.0
# Watches run on an Ansible like the Operator SDK's. conda-forge has no collections for it, so it shares the others.
RUN mamba create --yes --no-pyc --override-channels --channel conda-forge --prefix /opt/ansible-sdk \
      ansible-core==2.17.6 \
      jmespath==1.1.0 \
      jsonpatch==1.33 \
      pexpect==4.9.0 \
      python==3.12.15 \
      python-kubernetes==33.1.0 \
      requests==2.34.2 \
 && ln -s /opt/tools/lib/python3.14/site-packages/ansible_collections /opt/ansible-sdk/lib/python3.12/site-packages/
RUN mamba create --yes --override-channels --channel conda-forge --prefix /opt/helm4 kubernetes-helm==4.2.0
# In Ansible's sandbox Python cannot save bytecode, so each task would compile all that it imports again. Ansible reads
# its collections as source. A hash, unlike a file's time, is the same in every copy of a layer.
RUN for prefix in /opt/tools /opt/ansible-sdk; do \
      $prefix/bin/python -m compileall -q -f -j 0 --invalidation-mode checked-hash \
        -x '/(ansible_collections|ansible_test|idlelib|pip|tests|python[^/]*/test)/' $prefix/lib || exit; \
    done
ARG COLLECTIONS=operator_sdk.util:==0.5.0
RUN /opt/tools/bin/ansible-galaxy collection install --collections-path /usr/share/ansible/collections ${COLLECTIONS}

FROM ${NODE_IMAGE} AS package
WORKDIR /source
COPY . .
RUN npm pack --pack-destination /tmp && npm install --global --prefix /opt/tenantry /tmp/tenantry-*.tgz

FROM ${NODE_IMAGE}
COPY --from=tools /opt/tools /opt/tools
COPY --from=tools /opt/ansible-sdk /opt/ansible-sdk
COPY --from=tools /opt/helm4/bin/helm /opt/helm4/bin/helm
COPY --from=tools /opt/tools/ssl/cacert.pem /etc/ssl/certs/ca-certificates.crt
COPY --from=tools /usr/share/ansible /usr/share/ansible
COPY --from=package /opt/tenantry /opt/tenantry
# ssh needs a passwd entry. OpenShift adds one for the id that it assigns, which is in group 0 too.
RUN useradd --uid 10001 --gid 0 --home-dir /home/tenantry --no-create-home tenantry \
 && install --directory --owner 10001 --group 0 --mode 0770 /home/tenantry
ENV HOME=/home/tenantry \
    LANG=C.UTF-8 \
    PATH=/opt/tenantry/bin:/opt/tools/bin:$PATH:/opt/ansible-sdk/bin \
    TENANTRY_HELM=/opt/helm4/bin/helm
USER 10001:0
WORKDIR /home/tenantry
# tini collects the processes that git, ssh and Ansible leave behind.
ENTRYPOINT ["tini", "--", "tenantry"]
CMD ["--help"]
